"""Times drawing and grading a passing float32 case against one float64 evaluation in NumPy, on the same core."""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


# The number of operands, and the formula.
FORMULAS: dict[str, tuple[int, Callable[..., Array]]] = {
    "softmax": (1, softmax),
    "silu": (1, lambda x: x / (1 + np.exp(-x))),
    "sigmoid": (1, lambda x: 1 / (1 + np.exp(-x))),
    "elu": (1, lambda x: np.where(x > 0, x, np.expm1(x))),
    "relu": (1, lambda x: np.maximum(x, 0)),
    "tanh": (1, np.tanh),
    "exp": (1, np.exp),
    "log": (1, np.log),
    "sin": (1, np.sin),
    "sqrt": (1, np.sqrt),
    "add": (2, np.add),
    "mul": (2, np.multiply),
    "div": (2, np.divide),
}


def keep_freed_memory() -> None:
    """As a hunt does. Otherwise NumPy's time would be mostly that of fresh pages for its temporaries."""
    trim_threshold, mmap_threshold = -1, -3
    for option, size in ((trim_threshold, 64 << 20), (mmap_threshold, 16 << 20)):
        ctypes.CDLL(None).mallopt(option, size)


def numpy_seconds(op: str, shape: list[int]) -> float:
    operands, formula = FORMULAS[op]
    inputs = np.random.default_rng(0).uniform(0.5 if op in ("log", "sqrt") else -1, 1, (operands, *shape))
    return min(timeit.repeat(partial(formula, *inputs), number=1, repeat=100))


def assay_seconds(op: str, shape: list[int]) -> float:
    program = Path(os.environ["ASSAY_BUILD"]) / "time_grading"
    result = json.loads(subprocess.check_output([program, "torch", "0.3", op, *map(str, shape)]))
    if result["grade"] != "ok":
        raise SystemExit(f"{op}: the case is {result['grade']}, and only passing ones are timed")
    return float(result["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=list(FORMULAS))
    parser.add_argument("--shape", type=int, nargs="+", default=[128, 1025])
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    keep_freed_memory()
    ratios = []
    print(f"{'op':8} {'assay, µs':>10} {'NumPy, µs':>10} {'ratio':>6}")
    for op in arguments.ops:
        ours, theirs = assay_seconds(op, arguments.shape), numpy_seconds(op, arguments.shape)
        ratios.append(ours / theirs)
        print(f"{op:8} {ours * 1e6:10.0f} {theirs * 1e6:10.0f} {ratios[-1]:6.1f}")
    print(f"median {statistics.median(ratios):.1f}, largest {max(ratios):.1f}")


if __name__ == "__main__":
    main()
