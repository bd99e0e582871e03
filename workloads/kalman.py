"""A Kalman filter that settles on a constant reading, with as many sensors as states."""

from typing import Any

import numpy as np

import assay
from assay import Tensor

STEPS = 20


def step(state: tuple[Tensor, Tensor], f: Tensor, h: Tensor, noise: Tensor, reading: Tensor) -> Any:
    x, p = state
    x, p = f @ x, f @ p @ f.T + noise
    seen = h @ p
    gain = assay.solve(seen @ h.T + noise, seen).T
    return x + gain @ (reading - h @ x), p - gain @ seen


def filtered(f: Tensor, h: Tensor, noise: Tensor, reading: Tensor) -> dict[str, Any]:
    n = f.shape[0]
    x, p = assay.loop(STEPS, step, (np.zeros(n), np.eye(n)), f, h, noise, reading)
    return {"state": x, "covariance": p}


for size in (2, 4, 8, 16, 32):
    # No eigenvalue of the dynamics reaches 1.
    dynamics, sensors = assay.uniform((size, size), low=-0.9 / size, high=0.9 / size), assay.normal((size, size))
    assay.workload(
        f"kalman/n{size}",
        filtered,
        dynamics,
        sensors,
        np.eye(size),
        assay.normal(size),
        regime="small",
        quick=size in (4, 16),
        checks=["value"],
    )
