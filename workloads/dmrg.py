"""Ground states by two-site DMRG with Lanczos, from a random state.

A converged energy forgives skipped work, so the energy after the first sweep is an output too.
"""

import math
from typing import Any

import numpy as np
from _chains import heisenberg, ising, random_mps, suffix
from _sweeping import centre_on_first_site, grown_left, grown_right, lanczos, on_two_sites, split

import assay
from assay import Tensor

# By exact diagonalisation.
HEISENBERG_ENERGIES = {
    4: -1.616025403784,
    6: -2.493577133888,
    8: -3.374932598688,
    10: -4.258035207283,
    12: -5.142090632841,
    14: -6.026724661862,
    16: -6.911737145575,
}


def lowest_state(theta: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    energies, vectors, basis = lanczos(on_two_sites, theta, left, w1, w2, right)
    return energies[0], assay.einsum("k,kauvb->auvb", vectors[:, 0], assay.stack(basis))


@assay.function
def update(a: Tensor, b: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor, rightwards: bool) -> Any:
    """The two new tensors, the environment between them, and the energy."""
    energy, theta = lowest_state(assay.einsum("lsm,mtr->lstr", a, b), left, w1, w2, right)
    a, b = split(theta, a.shape[2], rightwards)
    return a, b, grown_left(left, a, w1) if rightwards else grown_right(right, b, w2), energy


def ground_state(mps: list[Tensor], mpo: list[Tensor], edge: Tensor, sweeps: int) -> dict[str, Tensor]:
    bonds, environments = range(len(mps) - 1), centre_on_first_site(mps, mpo, edge)
    energies = []
    for _ in range(sweeps):
        for i, rightwards in [*((i, True) for i in bonds[:-1]), *((i, False) for i in reversed(bonds))]:
            mps[i], mps[i + 1], environments[i + 1], energy = update(
                mps[i], mps[i + 1], environments[i], mpo[i], mpo[i + 1], environments[i + 2], rightwards
            )
        energies.append(energy)
    return {"first_sweep": energies[0], "energy": energies[-1]}


def declare(model: str, sites: int, chi: int, dtype: str, sweeps: int, tolerance: float) -> None:
    is_ising = model == "ising"
    exact = 1 - 1 / math.sin(math.pi / (4 * sites + 2)) if is_ising else HEISENBERG_ENERGIES[sites]
    assay.workload(
        f"dmrg/{model}_n{sites}_chi{chi}{suffix(dtype)}",
        ground_state,
        random_mps(sites, chi, dtype),
        (ising if is_ising else heisenberg)(sites, dtype),
        np.ones((1, 1, 1), dtype),
        sweeps,
        regime="sweeps",
        checks=["value"],
        expect={"energy": assay.near(exact, tolerance)},
    )


# Any cut of the Heisenberg chain would risk an SU(2) multiplet, so its bonds have their full size.
for n in HEISENBERG_ENERGIES:
    for kind in ("float64", "complex128") if n in (4, 8, 12) else ("float64",):
        declare("heisenberg", n, 2 ** (n // 2), kind, 2, 1e-8)
# The tolerance is what the bond dimension can reach.
for bond, error in [(2, 3e-2), (4, 1e-4), (8, 1e-7), (16, 1e-8)]:
    for kind in ("float64", "complex128") if bond in (4, 16) else ("float64",):
        declare("ising", 12, bond, kind, 2, error)
# This is the shortest chain that has a bond of 256. One sweep keeps that entry affordable, and limits the accuracy.
for bond in (16, 64, 256):
    declare("ising", 16, bond, "float64", 1, 1e-2)
