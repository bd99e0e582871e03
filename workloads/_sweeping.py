"""What DMRG and TDVP share. An environment has the axes (bra, operator, ket)."""

from collections.abc import Callable
from typing import Any

import assay
from assay import Tensor

LANCZOS_STEPS = 6
IN_ORDER = [(0, 1), (0, 2), (0, 1)]


def inner(a: Tensor, b: Tensor) -> Any:
    return (a.conj() * b).sum().real


def on_two_sites(theta: Tensor, left: Tensor, w1: Tensor, w2: Tensor, right: Tensor) -> Any:
    path = [(0, 1), (0, 3), (0, 2), (0, 1)]
    return assay.einsum("apl,lstr,pusq,qvtx,bxr->auvb", left, theta, w1, w2, right, path=path)


def lanczos(apply: Callable[..., Tensor], start: Tensor, *operator: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The eigenvalues and eigenvectors of `apply(·, *operator)` in the Krylov space of `start`, and its basis."""
    basis, alphas = [start / inner(start, start).sqrt()], []
    betas: list[Tensor] = []
    for step in range(LANCZOS_STEPS):
        w = apply(basis[-1], *operator)
        alphas.append(inner(basis[-1], w))
        if step + 1 < LANCZOS_STEPS:
            w = w - alphas[-1] * basis[-1]
            w = w - betas[-1] * basis[-2] if betas else w
            betas.append(inner(w, w).sqrt())
            basis.append(w / assay.clamp(betas[-1], min=1e-30))  # The Krylov space can run out.
    below = assay.pad(assay.diag_embed(assay.stack(betas)), [0, 1, 1, 0])
    energies, vectors = assay.eigh(assay.diag_embed(assay.stack(alphas)) + below + below.T)
    return energies, vectors, basis


def grown_left(left: Tensor, a: Tensor, w: Tensor) -> Any:
    return assay.einsum("apl,lsr,pusq,aub->bqr", left, a, w, a.conj(), path=IN_ORDER)


def grown_right(right: Tensor, b: Tensor, w: Tensor) -> Any:
    return assay.einsum("bqr,lsr,pusq,aub->apl", right, b, w, b.conj(), path=IN_ORDER)


def split(theta: Tensor, chi: int, rightwards: bool) -> tuple[Tensor, Tensor]:
    """Two sites with a bond of `chi` between them. The one that the sweep moves to is the centre."""
    left, right = theta.shape[0], theta.shape[3]
    u, s, vh = assay.svd(theta.reshape(2 * left, -1), full_matrices=False)
    u, s, vh = u[:, :chi], s[:chi], vh[:chi]
    a = (u if rightwards else u * s).reshape(left, 2, chi)
    return a, (s[:, None] * vh if rightwards else vh).reshape(chi, 2, right)


@assay.function
def orthogonalise(a: Tensor, b: Tensor, w: Tensor, right: Tensor) -> Any:
    q, r = assay.qr(b.reshape(b.shape[0], -1).T)
    b = q.T.reshape(b.shape)
    return assay.einsum("lsm,km->lsk", a, r), b, grown_right(right, b, w)


def centre_on_first_site(mps: list[Tensor], mpo: list[Tensor], edge: Tensor) -> list[Tensor]:
    """Changes `mps`, and returns an environment for each bond: the left one if the centre is to its right."""
    environments = [edge] * (len(mps) + 1)
    for i in reversed(range(len(mps) - 1)):
        mps[i], mps[i + 1], environments[i + 1] = orthogonalise(mps[i], mps[i + 1], mpo[i + 1], environments[i + 2])
    return environments
