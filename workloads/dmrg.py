"""Ground states by two-site DMRG with Lanczos, from a random state.

An environment has the axes (bra, operator, ket). A converged energy forgives skipped work, so the energy after the
first sweep is an output too.
"""

import math
from typing import Any

import numpy as np
from _chains import heisenberg, ising, random_mps, suffix

import assay
from assay import Tensor

LANCZOS_STEPS = 6
IN_ORDER = [(0, 1), (0, 2), (0, 1)]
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


def inner(a: Tensor, b: Tensor) -> Any:
    return (a.conj() * b).sum().real


def lowest_state(theta: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    basis, alphas = [theta / inner(theta, theta).sqrt()], []
    betas: list[Tensor] = []
    for step in range(LANCZOS_STEPS):
        path = [(0, 1), (0, 3), (0, 2), (0, 1)]
        w = assay.einsum("apl,lstr,pusq,qvtx,bxr->auvb", left, basis[-1], w1, w2, right, path=path)
        alphas.append(inner(basis[-1], w))
        if step + 1 < LANCZOS_STEPS:
            w = w - alphas[-1] * basis[-1]
            w = w - betas[-1] * basis[-2] if betas else w
            betas.append(inner(w, w).sqrt())
            basis.append(w / assay.clamp(betas[-1], min=1e-30))  # The Krylov space can run out.
    below = assay.pad(assay.diag_embed(assay.stack(betas)), [0, 1, 1, 0])
    energies, vectors = assay.eigh(assay.diag_embed(assay.stack(alphas)) + below + below.T)
    return energies[0], assay.einsum("k,kauvb->auvb", vectors[:, 0], assay.stack(basis))


def grown_left(left: Tensor, a: Tensor, w: Tensor) -> Any:
    return assay.einsum("apl,lsr,pusq,aub->bqr", left, a, w, a.conj(), path=IN_ORDER)


def grown_right(right: Tensor, b: Tensor, w: Tensor) -> Any:
    return assay.einsum("bqr,lsr,pusq,aub->apl", right, b, w, b.conj(), path=IN_ORDER)


@assay.function
def update(a: Tensor, b: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor, rightwards: bool) -> Any:
    """The two new tensors, the environment between them, and the energy."""
    energy, theta = lowest_state(assay.einsum("lsm,mtr->lstr", a, b), left, w1, w2, right)
    chi = a.shape[2]
    u, s, vh = assay.svd(theta.reshape(2 * a.shape[0], -1), full_matrices=False)
    u, s, vh = u[:, :chi], s[:chi], vh[:chi]
    a, b = (u if rightwards else u * s).reshape(a.shape), (s[:, None] * vh if rightwards else vh).reshape(b.shape)
    return a, b, grown_left(left, a, w1) if rightwards else grown_right(right, b, w2), energy


@assay.function
def orthogonalise(a: Tensor, b: Tensor, w: Tensor, right: Tensor) -> Any:
    q, r = assay.qr(b.reshape(b.shape[0], -1).T)
    b = q.T.reshape(b.shape)
    return assay.einsum("lsm,km->lsk", a, r), b, grown_right(right, b, w)


def ground_state(mps: list[Tensor], mpo: list[Tensor], edge: Tensor, sweeps: int) -> dict[str, Tensor]:
    # The environment at a bond is the left one if the centre is to its right, and otherwise the right one.
    bonds, environments = range(len(mps) - 1), [edge] * (len(mps) + 1)
    for i in reversed(bonds):
        mps[i], mps[i + 1], environments[i + 1] = orthogonalise(mps[i], mps[i + 1], mpo[i + 1], environments[i + 2])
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
