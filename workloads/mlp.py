"""A training step of a classifier with two hidden layers."""

from typing import Any

from _chains import suffix
from _training import training_step

import assay
from assay import Tensor


def cross_entropy(parameters: list[Tensor], x: Tensor, labels: Tensor) -> Any:
    w1, b1, w2, b2, w3 = parameters
    hidden = assay.gelu(assay.gelu(x @ w1 + b1) @ w2 + b2)
    return -(labels * assay.log_softmax(hidden @ w3, dim=-1)).sum(-1).mean()


for width, batch in [(4, 4), (32, 32), (128, 64), (512, 128)]:
    for dtype in ["float64", "float32"] if width in (32, 512) else ["float64"]:
        weight, bias = assay.normal((width, width), dtype, deviation=width**-0.5), assay.normal(width, dtype)
        training_step(
            f"mlp/width{width}{suffix(dtype)}",
            cross_entropy,
            [weight, bias, weight, bias, weight],
            assay.normal((batch, width), dtype),
            assay.uniform((batch, width), dtype, high=2 / width),
            quick=width in (32, 128) and dtype == "float64",
        )
