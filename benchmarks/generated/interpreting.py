"""Sets up Triton's interpreter, and counts what a kernel does in it."""

import atexit
import gc
import importlib
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

# Each takes a second or so to import, and a fork would do that again.
LAZY_IMPORTS = ("torch._dynamo", "torch._decomp", "torch.testing", "assay.testing")


@dataclass
class Meter:
    launches: int = 0
    # Loads and stores of a block, which the interpreter's time follows.
    accesses: int = 0
    most_accesses: float = float("inf")


_meter = Meter()


def beyond_the_study(what: str) -> Exception:
    """An error that assay grades as `unsupported`, and so does not hold against the kernel."""
    from assay_worker.triton_interpreter import InterpreterLimitError

    return InterpreterLimitError(what)


def new_meter(most_accesses: float = float("inf")) -> Meter:
    """It counts until the next one is made."""
    global _meter
    _meter = Meter(most_accesses=most_accesses)
    return _meter


def _count_launch() -> None:
    _meter.launches += 1


def _count_access() -> None:
    _meter.accesses += 1
    if _meter.accesses > _meter.most_accesses:
        raise beyond_the_study("time for so long a call")


def _precede(owner: Any, name: str, count: Callable[[], None]) -> None:
    original = getattr(owner, name)

    def counted(*positional: Any, **keywords: Any) -> Any:
        count()
        return original(*positional, **keywords)

    setattr(owner, name, counted)


def prepare() -> None:
    """Call it once, before anything imports Triton and before the first fork."""
    os.environ["TRITON_INTERPRET"] = "1"
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # This fills new tensors with NaN, so that unwritten output cannot be right by chance.
    torch.use_deterministic_algorithms(True, warn_only=True)
    for name in LAZY_IMPORTS:
        importlib.import_module(name)
    from triton.runtime import interpreter

    from assay._workers import kernel

    # The benchmark's check needs the same mending as the hunt, or no autotuned kernel would run.
    kernel._triton_interpreter()
    _precede(interpreter.GridExecutor, "__call__", _count_launch)
    for name in ("create_masked_load", "create_masked_store"):
        _precede(interpreter.InterpreterBuilder, name, _count_access)
    # A collection in a fork would copy every page. Triton reports what is still frozen at the end as a leak.
    gc.freeze()
    atexit.register(gc.unfreeze)
