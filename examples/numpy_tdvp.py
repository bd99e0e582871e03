"""A two-site TDVP sweep of a spin chain in plain NumPy, whose cut-off decides each bond's dimension."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import assay

Array = NDArray[np.complex128]
SITES, STEP, CUT_OFF, KRYLOV = 10, 0.1, 1e-7, 5
SZ = np.diag([0.5, -0.5])
SX = np.array([[0, 0.5], [0.5, 0]])


def ising(field: float) -> Array:
    """The MPO tensor, with its bonds first."""
    w = np.zeros((3, 3, 2, 2), complex)
    w[0, 0] = w[2, 2] = np.eye(2)
    w[0, 1], w[1, 2], w[0, 2] = SZ, -4 * SZ, -2 * field * SX - SZ
    return w


def evolved(apply: Callable[[Array], Array], v: Array, time: float) -> Array:
    """exp(-i time H) v, by Lanczos steps that end where the space is exhausted."""
    basis, t = [v / np.linalg.norm(v)], np.zeros((KRYLOV, KRYLOV))
    for k in range(KRYLOV):
        w = apply(basis[k])
        t[k, k] = np.vdot(basis[k], w).real
        for each in basis:
            w = w - np.vdot(each, w) * each
        beta = np.linalg.norm(w)
        if k + 1 == KRYLOV or beta < 1e-6:
            break
        t[k, k + 1] = t[k + 1, k] = beta
        basis.append(w / beta)
    energies, vectors = np.linalg.eigh(t[: len(basis), : len(basis)])
    weights = vectors @ (np.exp(-1j * time * energies) * vectors[0])
    return np.tensordot(weights, np.stack(basis), 1)


def effective(left: Array, right: Array, w: Array) -> Callable[[Array], Array]:
    def apply(v: Array) -> Array:
        y = np.tensordot(left, v, (2, 0))
        for site in range(v.ndim - 2):
            y = np.moveaxis(np.tensordot(y, w, ([1, 2 + site], [0, 3])), [-2, -1], [1, 2 + site])
        return np.tensordot(y, right, ([1, y.ndim - 1], [1, 2]))

    return apply


def grown(side: Array, a: Array, w: Array) -> Array:
    y = np.tensordot(np.tensordot(side, a, (2, 0)), w, ([1, 2], [0, 3]))
    return np.tensordot(a.conj(), y, ([0, 1], [0, 3])).transpose(0, 2, 1)


def swept(mps: list[Array], w: Array, edges: Array) -> list[Array]:
    """Half a step from left to right. The chain comes back mirrored, so that the next sweep goes the same way."""
    mps, left, rights = list(mps), edges[0].reshape(1, 3, 1), [edges[1].reshape(1, 3, 1)]
    for a in mps[:1:-1]:
        rights.append(grown(rights[-1], a.transpose(2, 1, 0), w.transpose(1, 0, 2, 3)))
    for at in range(SITES - 1):
        right = rights.pop()
        pair = evolved(effective(left, right, w), np.tensordot(mps[at], mps[at + 1], 1), STEP / 2)
        u, s, vh = np.linalg.svd(pair.reshape(2 * len(pair), -1), full_matrices=False)
        kept = int(np.sum(s > CUT_OFF))
        mps[at] = u[:, :kept].reshape(-1, 2, kept)
        mps[at + 1] = (s[:kept, None] * vh[:kept]).reshape(kept, 2, -1)
        left = grown(left, mps[at], w)
        if rights:
            mps[at + 1] = evolved(effective(left, right, w), mps[at + 1], -STEP / 2)
    return [a.transpose(2, 1, 0) for a in mps[::-1]]


def stepped(mps: list[Array], w: Array) -> list[Array]:
    edges = np.eye(3, dtype=complex)[[0, 2]]
    return swept(swept(mps, w, edges), w.transpose(1, 0, 2, 3), edges[::-1])


def magnetisation_after_a_step(mps: list[Array], w: Array) -> dict[str, np.floating]:
    first = stepped(mps, w)[0]
    return {"sz": np.vdot(first, SZ @ first).real}


state = [np.array([1, 0], complex).reshape(1, 2, 1)] * SITES
for _ in range(15):
    state = stepped(state, ising(1.05))
bond = max(len(a) for a in state)
assay.workload(f"tdvp/bond{bond}", magnetisation_after_a_step, state, ising(1.05), checks=["value"], quick=True)
