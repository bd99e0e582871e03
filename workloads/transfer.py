"""The Lyapunov exponent of a repeated transfer matrix: a product and a normalisation in each step."""

from typing import Any

import numpy as np
from _chains import suffix

import assay
from assay import Tensor

STEPS = 50


def step(state: tuple[Tensor, Tensor], transfer: Tensor) -> Any:
    product, log_norm = state
    product = transfer @ product
    norm = (product * product.conj()).sum().real.sqrt()
    return product / norm, log_norm + norm.log()


def exponent(transfer: Tensor, start: Tensor) -> dict[str, Any]:
    product, log_norm = assay.loop(STEPS, step, (start, np.zeros(())), transfer)
    return {"exponent": log_norm / STEPS, "product": product}


for n in (2, 4, 8, 16, 32):
    for dtype in ("float64", "complex128"):
        assay.workload(
            f"transfer/n{n}{suffix(dtype)}",
            exponent,
            assay.uniform((n, n), dtype),
            np.eye(n, dtype=dtype),
            regime="small",
            quick=n in (2, 32) and dtype == "float64",
            checks=["value"],
        )
