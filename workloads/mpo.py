"""The Heisenberg operator times a random matrix product state, compressed back to the state's bond dimension.

In canonical form each cut removes an orthogonal part, so the kept and the discarded weight add up to 1.
"""

from typing import Any

from _chains import heisenberg, random_mps, suffix

import assay
from assay import Tensor


@assay.function
def absorb(r: Tensor, a: Tensor, w: Tensor) -> Any:
    """The product at one site as a left isometry, and the remainder, with the axes (new bond, operator, state)."""
    product = assay.einsum("kpl,lsr,pusq->kuqr", r, a, w, path=[(0, 1), (0, 1)])
    q, rest = assay.qr(product.reshape(2 * r.shape[0], -1))
    return q.reshape(r.shape[0], 2, -1), rest.reshape(-1, w.shape[3], a.shape[2])


@assay.function
def cut(q: Tensor, centre: Tensor, chi: int) -> Any:
    """The centre, one site to the left, and the weight that is discarded."""
    u, s, _ = assay.svd(assay.einsum("lsm,mr->lsr", q, centre).reshape(q.shape[0], -1), full_matrices=False)
    return u[:, :chi] * s[:chi], (s[chi:] * s[chi:]).sum() if s.shape[0] > chi else 0.0


def apply(mps: list[Tensor], mpo: list[Tensor], chi: int) -> dict[str, Tensor]:
    isometries, rest = [], assay.constant([[[1]]], mps[0].dtype)
    for a, w in zip(mps, mpo, strict=True):
        q, rest = absorb(rest, a, w)
        isometries.append(q)
    centre, discarded = rest.reshape(1, 1), 0.0
    whole = (centre * centre.conj()).real.sum()
    for q in reversed(isometries):
        centre, lost = cut(q, centre, chi)
        discarded = discarded + lost
    kept = (centre * centre.conj()).real.sum()
    return {"norm": whole.sqrt(), "kept": kept / whole, "balance": (kept + discarded) / whole}


REAL, BOTH = ["float64"], ["float64", "complex128"]
for sites, bond, dtypes in [(6, 2, BOTH), (12, 8, BOTH), (14, 32, BOTH), (16, 64, REAL), (16, 128, REAL)]:
    for dtype in dtypes:
        assay.workload(
            f"mpo/n{sites}_chi{bond}{suffix(dtype)}",
            apply,
            random_mps(sites, bond, dtype),
            heisenberg(sites, dtype),
            bond,
            regime="sweeps",
            quick=bond == 8 and dtype == "float64",
            checks=["value"],
            expect={"balance": assay.near(1, 1e-12)},
        )
