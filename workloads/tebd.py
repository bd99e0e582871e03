"""Real-time evolution of the Heisenberg chain, H = Σ Sᵢ·Sᵢ₊₁, from the Néel state by TEBD.

A site's tensor has the axes (left bond, spin, right bond). Each bond has its full size from the start, so shapes are
static. The outputs do not depend on the gauge of the matrix product state.
"""

import numpy as np
from numpy.typing import NDArray

import assay
from assay import Tensor

STEPS = 20
DT = 0.05
SZ = np.diag([0.5, -0.5]).astype(np.complex128)


def bond_gate(time: float) -> NDArray[np.complex128]:
    """exp(-i time S·S), from S·S = swap/2 - 1/4."""
    identity = np.eye(4).reshape(2, 2, 2, 2)
    swap = identity.transpose(1, 0, 2, 3)
    return np.asarray(np.exp(0.25j * time) * (np.cos(time / 2) * identity - 1j * np.sin(time / 2) * swap))


def neel_state(sites: int, chi: int) -> list[NDArray[np.complex128]]:
    bonds = [min(2**cut, 2 ** (sites - cut), chi) for cut in range(sites + 1)]
    mps = [np.zeros((bonds[site], 2, bonds[site + 1]), np.complex128) for site in range(sites)]
    for site, tensor in enumerate(mps):
        tensor[0, site % 2, 0] = 1
    return mps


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
    return {"sz": assay.einsum("st,ts->", density, SZ).real / weight, "norm": weight.sqrt()}


def evolve(mps: list[Tensor], gate: Tensor) -> dict[str, Tensor]:
    mps = assay.loop(STEPS, sweep, mps, gate)
    # A sweep ends with the orthogonality centre on the first site.
    return measure(mps[0])


# At these bond dimensions nothing is cut off, so the same gates on the full state vector give the expected values.
for sites, chi, sz, quick in [(4, 4, 0.292411525682, False), (10, 32, 0.292447694819, True)]:
    assay.workload(
        f"tebd/n{sites}_chi{chi}",
        evolve,
        neel_state(sites, chi),
        bond_gate(DT / 2),
        quick=quick,
        checks=["value"],
        expect={"sz": assay.near(sz, 1e-10), "norm": assay.near(1, 1e-10)},
    )
