"""A training step of a classifier with two hidden layers, and of a regression with any number of them."""

from typing import Any

from _chains import suffix
from _training import training_step

import assay
from assay import Tensor


def cross_entropy(parameters: list[Tensor], x: Tensor, labels: Tensor) -> Any:
    w1, b1, w2, b2, w3 = parameters
    hidden = assay.gelu(assay.gelu(x @ w1 + b1) @ w2 + b2)
    return -(labels * assay.log_softmax(hidden @ w3, dim=-1)).sum(-1).mean()


def squared_error(weights: list[Tensor], x: Tensor, target: Tensor) -> Any:
    for weight in weights:
        x = (x @ weight).tanh()
    error = x - target
    return (error * error.conj()).real.mean()


def regression(name: str, layers: int, width: int, dtype: str) -> None:
    # The complex tanh has poles at ±iπ/2, so its operands are kept small.
    gain = 0.25 if "complex" in dtype else 1
    weight = assay.normal((width, width), dtype, deviation=gain * width**-0.5)
    batch = assay.normal((32, width), dtype, deviation=gain**0.5)
    training_step(f"mlp/{name}{suffix(dtype)}", squared_error, [weight] * layers, batch, batch, quick=False)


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
for depth in (2, 8, 32, 128):
    regression(f"layers{depth}", depth, 16, "float64")
for width in (8, 32, 128):
    regression(f"tanh_width{width}", 3, width, "complex128")
