"""Evolution of the Heisenberg chain in real time by two-site TDVP, which cuts each bond back to χ.

The start is a fixed random state whose Schmidt values fall steeply. It has full rank and no symmetry, so no cut meets
a multiplet, and no library is free to choose a basis of its own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from _chains import Array, Z, bond_dimensions, heisenberg
from _sweeping import centre_on_first_site, grown_left, grown_right, inner, lanczos, on_two_sites, split

import assay
from assay import Tensor

DT = 0.1
STEPS = 2
TAYLOR_TERMS = 20
# The cuts and the finite step move the first spin by up to 1e-8.
TOLERANCE = 1e-7


def start_state(sites: int, chi: int) -> list[Array]:
    """Its elements are ratios of integers, which are the same on every machine."""
    bonds, generator = bond_dimensions(sites, chi), np.random.default_rng(0)
    mps = []
    for site in range(sites):
        real, imaginary = generator.integers(-99, 100, (2, bonds[site], 2, bonds[site + 1]))
        mps.append((real + 1j * imaginary) / (100 * np.arange(1, bonds[site + 1] + 1) ** 2))
    return mps


def from_state_vector(mps: list[Array]) -> float:
    """⟨Sᶻ₁⟩ at the end, by the Taylor series of exp(-iHt). Up to a phase, swap/2 can stand in for S·S."""
    state: Array = np.ones((1, 1))
    for tensor in mps:
        state = state.reshape(-1, len(tensor)) @ tensor.reshape(len(tensor), -1)
    state = state.ravel()
    term: Any = state
    for order in range(1, TAYLOR_TERMS):
        swapped = sum(term.reshape(2**i, 2, 2, -1).swapaxes(1, 2).ravel() for i in range(len(mps) - 1))
        term = -0.5j * DT * STEPS / order * swapped
        state = state + term
    up, down = (abs(state.reshape(2, -1)) ** 2).sum(1)
    return float((up - down) / (up + down) / 2)


def on_one_site(a: Tensor, left: Tensor, w: Tensor, right: Tensor) -> Any:
    return assay.einsum("apl,lsr,pusq,bqr->aub", left, a, w, right, path=[(0, 1), (0, 2), (0, 1)])


def evolved(time: float, apply: Callable[..., Tensor], start: Tensor, *operator: Tensor) -> Any:
    """exp(-i time H) start, normalised."""
    energies, vectors, basis = lanczos(apply, start, *operator)
    weights = (vectors * vectors[0] * (-1j * time * energies).exp()).sum(1)
    return (weights @ assay.stack(basis).reshape(len(basis), -1)).reshape(start.shape)


@assay.function
def forwards(a: Tensor, b: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor, rightwards: bool) -> Any:
    """The two sites half a step later, and the environment between them."""
    theta = evolved(DT / 2, on_two_sites, assay.einsum("lsm,mtr->lstr", a, b), left, w1, w2, right)
    a, b = split(theta, a.shape[2], rightwards)
    return a, b, grown_left(left, a, w1) if rightwards else grown_right(right, b, w2)


@assay.function
def backwards(a: Tensor, left: Tensor, w: Tensor, right: Tensor) -> Any:
    """Takes the centre half a step back, since the next pair advances it again."""
    return evolved(-DT / 2, on_one_site, a, left, w, right)


def sweep(state: tuple[list[Tensor], list[Tensor]], mpo: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    mps, environments = state
    bonds = range(len(mps) - 1)
    for i, rightwards in [*((i, True) for i in bonds), *((i, False) for i in reversed(bonds))]:
        mps[i], mps[i + 1], environments[i + 1] = forwards(
            mps[i], mps[i + 1], environments[i], mpo[i], mpo[i + 1], environments[i + 2], rightwards
        )
        centre = i + 1 if rightwards else i
        if 0 < centre < len(mps) - 1:
            mps[centre] = backwards(mps[centre], environments[centre], mpo[centre], environments[centre + 1])
    return mps, environments


def evolve(mps: list[Tensor], mpo: list[Tensor], edge: Tensor) -> dict[str, Tensor]:
    environments = centre_on_first_site(mps, mpo, edge)
    mps, environments = assay.loop(STEPS, sweep, (mps, environments), mpo)
    centre, weight = mps[0], inner(mps[0], mps[0])
    return {
        "sz": inner(centre, centre * (np.diag(Z)[:, None] / 2)) / weight,
        "energy": inner(centre, on_one_site(centre, edge, mpo[0], environments[1])) / weight,
    }


for n, bond in [(6, 4), (12, 4), (12, 8), (12, 16), (12, 32)]:
    tensors = start_state(n, bond)
    assay.workload(
        f"tdvp/n{n}_chi{bond}",
        evolve,
        tensors,
        heisenberg(n, "complex128"),
        np.ones((1, 1, 1), "complex128"),
        regime="sweeps",
        checks=["value"],
        expect={"sz": assay.near(from_state_vector(tensors), TOLERANCE)},
    )
