"""A step of gradient descent on the Heisenberg energy of a matrix product state, ⟨ψ|H|ψ⟩ / ⟨ψ|ψ⟩."""

from typing import Any

from _chains import heisenberg, random_mps, suffix
from _training import training_step

import assay
from assay import Tensor


def energy(mps: list[Tensor], mpo: list[Tensor]) -> Any:
    weighted, plain = assay.constant([[[1]]], mps[0].dtype), assay.constant([[1]], mps[0].dtype)
    for a, w in zip(mps, mpo, strict=True):
        bra = a.conj()
        weighted = assay.einsum("apl,lsr,pusq,aub->bqr", weighted, a, w, bra, path=[(0, 1), (0, 2), (0, 1)])
        plain = assay.einsum("al,lsr,asb->br", plain, a, bra, path=[(0, 1), (0, 1)])
    return weighted.sum().real / plain.sum().real


for sites, chi in [(4, 2), (8, 8), (14, 64)]:
    for dtype in ("float64", "complex128"):
        name = f"variational/n{sites}_chi{chi}{suffix(dtype)}"
        state, operator = random_mps(sites, chi, dtype), heisenberg(sites, dtype)
        training_step(name, energy, state, operator, quick=chi == 2 and dtype == "float64")
for sites in (16, 32, 64):
    state, operator = random_mps(sites, 8), heisenberg(sites, "float64")
    training_step(f"variational/n{sites}_chi8", energy, state, operator, quick=False)
