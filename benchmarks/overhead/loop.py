"""The loop that worker_overhead.py times. direct.py and the tenferro worker's example have it by hand."""

from typing import Any

import assay
from assay import Tensor


def step(x: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Any:
    return (a @ x).tanh() * b + c


def iterate(x: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Any:
    return assay.loop(200, step, x, a, b, c)


assay.workload("loop", iterate, *[assay.uniform((2, 2), high=0.5)] * 4, checks=["value"])
