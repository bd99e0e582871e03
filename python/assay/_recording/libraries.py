"""The libraries whose code can be recorded, and their arrays."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import numpy as np

from .._workers import lowering, memory, runtime

LIBRARIES = ("torch", "jax", "numpy")
HostTensor = memory.HostTensor
Result = TypeVar("Result")


@functools.cache
def runtime_of(library: str) -> runtime.Runtime:
    guest: runtime.Runtime = importlib.import_module(f"assay_worker.{library}_runtime").start(0, None)
    return guest


def library_of(leaf: Any) -> str | None:
    """The library whose array this is."""
    if isinstance(leaf, np.ndarray):
        return "numpy"
    if "torch" in sys.modules and isinstance(leaf, sys.modules["torch"].Tensor):
        return "torch"
    return "jax" if "jax" in sys.modules and isinstance(leaf, sys.modules["jax"].Array) else None


def with_gradients() -> AbstractContextManager[object]:
    """Undoes a caller's `no_grad` or `inference_mode`, under which no backward pass would be checked."""
    context: AbstractContextManager[object] = (
        sys.modules["torch"].inference_mode(False) if "torch" in sys.modules else nullcontext()
    )
    return context


def dtype_of(array: Any) -> str:
    name = str(array.dtype).removeprefix("torch.")
    return array.dtype.name if isinstance(array.dtype, np.dtype) else name


def to_host(array: Any) -> HostTensor:
    return runtime_of(library_of(array) or "numpy").to_host(array)


def rounded(numbers: Any, dtype: str) -> HostTensor:
    """The array in that dtype. One that NumPy lacks drops the digits that it cannot hold."""
    if dtype == "bfloat16":
        return HostTensor(dtype, np.asarray(np.asarray(numbers, np.float32).view(np.int32) >> 16, np.int16))
    if dtype.startswith("float8"):
        every = HostTensor(dtype, np.arange(128, dtype=np.uint8)).numbers()
        sizes = np.searchsorted(every[np.isfinite(every)], np.abs(numbers), side="right") - 1
        return HostTensor(dtype, np.asarray(sizes + 128 * np.signbit(numbers), np.uint8))
    return HostTensor(dtype, np.asarray(numbers).astype(dtype))


def numbers_of(host: HostTensor) -> Any:
    return host.numbers().reshape(host.array.shape)


def named_packages(function: Any) -> set[str]:
    """The packages that the function comes from, or that its file or its closure has something of."""
    while isinstance(function, functools.partial):
        function = function.func
    inner = inspect.unwrap(function)
    home = sys.modules.get(getattr(inner, "__module__", None) or "")
    things = [function, inner, *getattr(inner, "__globals__", vars(home) if home else {}).values()]
    things += inspect.getclosurevars(inner).nonlocals.values() if inspect.isfunction(inner) else ()
    names = (each.__name__ if inspect.ismodule(each) else getattr(each, "__module__", None) for each in things)
    packages = {name.partition(".")[0] for name in names if isinstance(name, str)}
    # A test imports this module without being written in assay's ops.
    uses_ops = any(each is sys.modules["assay"] or _is_an_op(each) for each in things)
    return packages if uses_ops else packages - {"assay"}


def _is_an_op(thing: Any) -> bool:
    function = thing.func if isinstance(thing, functools.partial) else thing
    return getattr(function, "__module__", None) in ("assay._tensor", "assay._control")


def lowered(
    library: str, program: dict[str, Any], task: lowering.Task, kernel: Callable[..., Any] | None = None
) -> Callable[..., Sequence[Any]]:
    """The task as a function of the library's arrays."""
    return lowering.defined(lowering.lower(program, task, runtime_of(library).dialect), task.mode, kernel)


@functools.cache
def _spare_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


def unrecorded(work: Callable[[], Result]) -> Result:
    """Runs it on another thread, since each library keeps by thread whether it is being recorded."""
    return _spare_thread().submit(work).result()
