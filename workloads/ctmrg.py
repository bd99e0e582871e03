"""The Heisenberg energy of an infinite PEPS on the square lattice, and its gradient through every step of CTMRG.

The site's tensor is unchanged by a rotation and conjugated by a reflection, so one corner and one edge serve all four
sides. Axes run clockwise: (up, right, down, left) of a site, and (before, inwards, after) of an edge.
"""

from typing import Any

import numpy as np
from _chains import RAISE, Array, X, Z, suffix

import assay
from assay import Tensor

# S·S, with every other spin turned about y so that one tensor can describe the antiferromagnet.
COUPLING = -np.sum([np.kron(s, s) for s in (X, RAISE - RAISE.T, Z)], 0).reshape(2, 2, 2, 2) / 4
IN_ORDER = [(0, 1), (0, 2), (0, 1)]


def random_site(bond: int, dtype: str) -> Array:
    """It is fixed, so that a test can check the gap at each cut."""
    real, imaginary = np.random.default_rng(0).normal(size=(2, 2, bond, bond, bond, bond))
    return np.asarray(real + 1j * imaginary if "complex" in dtype else real)


def normalised(t: Tensor) -> Any:
    return t / (t * t.conj()).real.sum().sqrt()


def symmetrised(a: Tensor) -> Any:
    a = a + a.permute(0, 2, 3, 4, 1)
    a = a + a.permute(0, 3, 4, 1, 2)
    return normalised(a + a.permute(0, 1, 4, 3, 2).conj())


def absorb(corner: Tensor, edge: Tensor, site: Tensor, chi: int) -> tuple[Tensor, Tensor]:
    """Adds a ring of sites, and keeps the χ states of the corner that weigh most."""
    size = edge.shape[0] * edge.shape[1]
    grown = assay.einsum("ila,ab,buj,urdl->idjr", edge, corner, edge, site, path=IN_ORDER).reshape(size, size)
    # The corner is Hermitian but indefinite. Unlike eigh, the SVD orders its eigenvectors by magnitude.
    kept = assay.svd(grown, full_matrices=False)[0][:, :chi]
    p = kept.reshape(*edge.shape[:2], -1)
    edge = assay.einsum("alx,aub,urdl,bry->xdy", p.conj(), edge, site, p, path=IN_ORDER)
    return normalised(kept.mH @ grown @ kept), normalised(edge)


def energy(a: Tensor, coupling: Tensor, chi: int, steps: int) -> Any:
    """Of one bond."""
    a = symmetrised(a)
    bond = a.shape[1]
    open_site = assay.einsum("murdl,nURDL->uUrRdDlLmn", a, a.conj()).reshape(*[bond * bond] * 4, 2, 2)
    site = assay.einsum("urdlmm->urdl", open_site)
    # At the boundary, each bond of the ket meets that of the bra.
    boundary = np.eye(bond, dtype=a.dtype).ravel()
    edge = assay.einsum("u,urdl->ldr", boundary, site)
    corner = assay.einsum("l,ldr->dr", boundary, edge)
    for _ in range(steps):
        corner, edge = absorb(corner, edge, site, chi)
    half = assay.einsum("adp,pq,qls,st,tub,urdlmn->arbmn", edge, corner, edge, corner, edge, open_site)
    density = assay.einsum("arbmn,brapq->mpnq", half, half)
    return assay.einsum("mpnq,nqmp->", density, coupling).real / assay.einsum("mpmp->", density).real


def energy_and_gradient(a: Tensor, coupling: Tensor, chi: int, steps: int) -> dict[str, Tensor]:
    value, gradient = assay.value_and_grad(energy)(a, coupling, chi, steps)
    return {"energy": value, "gradient": gradient}


def declare(bond: int, chi: int, steps: int, dtype: str) -> None:
    assay.workload(
        f"ctmrg/d{bond}_chi{chi}_steps{steps}{suffix(dtype)}",
        energy_and_gradient,
        random_site(bond, dtype),
        COUPLING.astype(dtype),
        chi,
        steps,
        regime="training",
        checks=["value"],
    )


for count in (1, 2, 4, 8, 16):
    declare(2, 8, count, "float64")
for states in (4, 8, 16, 32):
    declare(3, states, 2, "float64")
# With bonds of 2, the symmetry would leave the tensor real.
declare(3, 8, 1, "complex128")
declare(3, 16, 2, "complex128")
