"""Evolution of the Heisenberg chain, H = Σ Sᵢ·Sᵢ₊₁, from the Néel state by TEBD, in real and in imaginary time.

A site's tensor has the axes (left bond, spin, right bond). Each bond has its full size from the start, so shapes are
static. The outputs do not depend on the gauge of the matrix product state.
"""

import numpy as np
from _chains import Array, Z, bond_dimensions

import assay
from assay import Tensor

DT = 0.05


def bond_gate(rate: complex) -> Array:
    """exp(-rate S·S), from S·S = swap/2 - 1/4."""
    identity = np.eye(4).reshape(2, 2, 2, 2)
    swap = identity.transpose(1, 0, 2, 3)
    return np.asarray(np.exp(rate / 4) * (np.cosh(rate / 2) * identity - np.sinh(rate / 2) * swap))


def neel_state(sites: int, gate: Array) -> list[Array]:
    bonds = bond_dimensions(sites, 2 ** (sites // 2))
    mps = [np.zeros((bonds[site], 2, bonds[site + 1]), gate.dtype) for site in range(sites)]
    for site, tensor in enumerate(mps):
        tensor[0, site % 2, 0] = 1
    return mps


def from_state_vector(sites: int, gate: Array, steps: int) -> dict[str, assay.Near]:
    """Nothing is cut off, so the same gates on the full state vector give the same values."""
    state = np.zeros(2**sites, gate.dtype)
    state[int("01" * (sites // 2), 2)] = 1
    for bond in [*range(sites - 1), *reversed(range(sites - 1))] * steps:
        state = gate.reshape(4, 4) @ state.reshape(2**bond, 4, -1)
    up, down = (abs(state.reshape(2, -1)) ** 2).sum(1)
    return {"sz": assay.near((up - down) / (up + down) / 2, 1e-10), "norm": assay.near(np.sqrt(up + down), 1e-10)}


@assay.function
def update_bond(a: Tensor, b: Tensor, gate: Tensor, rightwards: bool) -> tuple[Tensor, Tensor]:
    """Applies the gate, cuts the bond back to its size, and moves the orthogonality centre across it."""
    left, _, chi = a.shape
    right = b.shape[2]
    theta = assay.einsum("lsm,mtr,uvst->luvr", a, b, gate, path=[(0, 1), (0, 1)]).reshape(2 * left, 2 * right)
    u, _, vh = assay.svd(theta, full_matrices=False)
    if rightwards:
        a = u[:, :chi]
        b = assay.einsum("im,ij->mj", a.conj(), theta)
    else:
        b = vh[:chi]
        a = assay.einsum("ij,mj->im", theta, b.conj())
    return a.reshape(left, 2, chi), b.reshape(chi, 2, right)


def sweep(mps: list[Tensor], gate: Tensor) -> list[Tensor]:
    bonds = range(len(mps) - 1)
    for i in bonds:
        mps[i], mps[i + 1] = update_bond(mps[i], mps[i + 1], gate, rightwards=True)
    for i in reversed(bonds):
        mps[i], mps[i + 1] = update_bond(mps[i], mps[i + 1], gate, rightwards=False)
    return mps


@assay.function
def measure(centre: Tensor) -> dict[str, Tensor]:
    density = assay.einsum("lsr,ltr->st", centre, centre.conj())
    weight = (centre * centre.conj()).real.sum()
    return {"sz": assay.einsum("st,ts->", density, Z / 2).real / weight, "norm": weight.sqrt()}


def evolve(mps: list[Tensor], gate: Tensor, steps: int) -> dict[str, Tensor]:
    mps = assay.loop(steps, sweep, mps, gate)
    # A sweep ends with the orthogonality centre on the first site.
    return measure(mps[0])


for prefix, rate, sizes in [("", 0.5j * DT, range(2, 17, 2)), ("imaginary_", 0.5 * DT, (4, 8, 12))]:
    for n in sizes:
        two_site, count = bond_gate(rate), 20 if n <= 10 else 4 if n == 12 else 2
        assay.workload(
            f"tebd/{prefix}n{n}_chi{2 ** (n // 2)}",
            evolve,
            neel_state(n, two_site),
            two_site,
            count,
            regime="sweeps",
            quick=n == 10,
            checks=["value"],
            expect=from_state_vector(n, two_site, count),
        )
