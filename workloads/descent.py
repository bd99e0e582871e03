"""Gradient descent on ‖tanh(A X) - B‖²: a loop with a backward pass in each step."""

from typing import Any

import assay
from assay import Tensor

STEPS = 10
RATE = 0.05


def loss(x: Tensor, a: Tensor, b: Tensor) -> Any:
    error = (a @ x).tanh() - b
    return (error * error).sum()


def step(x: Tensor, a: Tensor, b: Tensor) -> Any:
    _, gradient = assay.value_and_grad(loss)(x, a, b)
    return x - RATE * gradient


def fit(x: Tensor, a: Tensor, b: Tensor) -> dict[str, Tensor]:
    x = assay.loop(STEPS, step, x, a, b)
    return {"solution": x, "loss": loss(x, a, b)}


for n in (2, 4, 8, 16, 32):
    matrix = assay.normal((n, n), deviation=n**-0.5)
    assay.workload(f"descent/n{n}", fit, matrix, matrix, matrix, regime="small", quick=n in (2, 16), checks=["value"])
