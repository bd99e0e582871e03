"""Runge-Kutta steps of dU/dt = A U. A is anti-Hermitian, so U stays unitary."""

from typing import Any

import numpy as np
from _chains import suffix

import assay
from assay import Tensor

STEPS = 20
DT = 0.005


def step(u: Tensor, a: Tensor) -> Any:
    k1 = a @ u
    k2 = a @ (u + DT / 2 * k1)
    k3 = a @ (u + DT / 2 * k2)
    k4 = a @ (u + DT * k3)
    return u + DT / 6 * (k1 + 2 * (k2 + k3) + k4)


def propagate(generator: Tensor, start: Tensor) -> dict[str, Tensor]:
    u = assay.loop(STEPS, step, start, generator - generator.mH)
    return {"propagator": u, "norm": (u * u.conj()).sum().real / u.shape[0]}


for n in (2, 8, 32):
    for dtype in ("float64", "complex128"):
        assay.workload(
            f"ode/n{n}{suffix(dtype)}",
            propagate,
            assay.normal((n, n), dtype, deviation=n**-0.5),
            np.eye(n, dtype=dtype),
            regime="small",
            quick=n in (2, 8) and dtype == "float64",
            checks=["value"],
            expect={"norm": assay.near(1, 1e-8)},
        )
