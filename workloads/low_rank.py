"""A training step through a truncated SVD: the best approximation of half the rank should meet a target."""

from typing import Any

from _chains import suffix
from _training import training_step

import assay
from assay import Tensor


def distance(parameters: list[Tensor], target: Tensor) -> Any:
    rank = target.shape[0] // 2
    u, s, vh = assay.svd(parameters[0], full_matrices=False)
    error = (u[:, :rank] * s[:rank]) @ vh[:rank] - target
    return (error * error.conj()).sum().real


for n in (4, 32, 128):
    for dtype in ("float64", "complex128"):
        matrix = assay.normal((n, n), dtype)
        name = f"low_rank/n{n}_chi{n // 2}{suffix(dtype)}"
        training_step(name, distance, [matrix], matrix, quick=n == 32 and dtype == "float64")
