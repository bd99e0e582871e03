"""Turns plain Python functions into assay's tensor programs. docs/workloads.md is the manual."""

from collections.abc import Callable
from typing import Any

from . import _core
from ._case import Case, trace
from ._control import function, loop, value_and_grad
from ._core import TraceError
from ._data import Random, normal, uniform
from ._tensor import Tensor, constant, op
from ._workload import Near, near, workload

__all__ = [
    "Case",
    "Near",
    "Random",
    "Tensor",
    "TraceError",
    "constant",
    "function",
    "loop",
    "near",
    "normal",
    "op",
    "trace",
    "uniform",
    "value_and_grad",
    "workload",
]


def __getattr__(name: str) -> Callable[..., Any]:
    """Every op of the table is a function of this module."""
    if name == "expm":
        # The nearest spelling, exp, would run and be wrong.
        raise AttributeError("unknown op 'expm'; write assay.matrix_exp")
    if name not in _core.op_names():
        raise AttributeError(_core.unknown_name("op", name, __dir__()))
    return op(name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_core.op_names()})
