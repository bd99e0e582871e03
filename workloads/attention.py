"""A training step of one block of multi-head self-attention, with its layer norm and residual."""

from typing import Any

from _chains import suffix
from _training import training_step

import assay
from assay import Tensor

HEADS = 2


def squared_error(parameters: list[Tensor], x: Tensor, target: Tensor) -> Any:
    *projections, mixing = parameters
    batch, length, width = x.shape
    normed = assay.layer_norm(x, [width])
    q, k, v = ((normed @ w).reshape(batch, length, HEADS, -1) for w in projections)
    weights = assay.softmax(assay.einsum("bihd,bjhd->bhij", q, k) * (width / HEADS) ** -0.5, dim=-1)
    error = x + assay.einsum("bhij,bjhd->bihd", weights, v).reshape(x.shape) @ mixing - target
    return (error * error).mean()


def complex_error(parameters: list[Tensor], x: Tensor, target: Tensor) -> Any:
    """Layer norm and softmax are real, so this divides by the root mean square and scores by the real part."""
    *projections, mixing = parameters
    batch, length, width = x.shape
    normed = x / (x * x.conj()).real.mean(-1, True).sqrt()
    q, k, v = ((normed @ w).reshape(batch, length, HEADS, -1) for w in projections)
    weights = assay.softmax(assay.einsum("bihd,bjhd->bhij", q, k.conj()).real * (width / HEADS) ** -0.5, dim=-1)
    error = x + assay.einsum("bhij,bjhd->bihd", weights, v).reshape(x.shape) @ mixing - target
    return (error * error.conj()).real.mean()


for shape in [(1, 4, 4), (4, 32, 32), (4, 128, 128)]:
    for dtype in ["float64", "float32"] if shape[1] == 128 else ["float64"]:
        weight, tokens = (
            assay.normal((shape[2], shape[2]), dtype, deviation=shape[2] ** -0.5),
            assay.normal(shape, dtype),
        )
        name = f"attention/length{shape[1]}{suffix(dtype)}"
        training_step(name, squared_error, [weight] * 4, tokens, tokens, quick=shape[1] == 32)
    weight = assay.normal((shape[2], shape[2]), "complex128", deviation=(2 * shape[2]) ** -0.5)
    tokens = assay.normal(shape, "complex128")
    training_step(f"attention/length{shape[1]}_complex", complex_error, [weight] * 4, tokens, tokens, quick=False)
