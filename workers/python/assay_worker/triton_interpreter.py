"""Mends Triton's interpreter, so that no kernel is blamed for it.

A reproducer holds this text, so it imports nothing of ours.
"""

import functools
import importlib
import inspect
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import autotuner, interpreter

# The functions of a GPU's own library that are accurate there, so that NumPy's can stand in.
SAME_IN_NUMPY = "exp exp2 expm1 log log2 log10 log1p sqrt cbrt hypot floor ceil trunc rint fmod copysign"
TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
LIBDEVICE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*SAME_IN_NUMPY.split(), *TRIGONOMETRY)},
    **{f"a{name}": getattr(np, f"arc{name}") for name in (*TRIGONOMETRY, "tan2")},
    "pow": np.power,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


class InterpreterLimitError(NotImplementedError):
    """The kernel needs something that only a GPU has."""


def _is_bfloat16(handle: Any) -> bool:
    # The result of a comparison claims the dtype of its operands, and holds booleans.
    is_handle = isinstance(handle, interpreter.TensorHandle)
    return bool(is_handle and handle.dtype.scalar == tl.bfloat16 and handle.data.dtype == np.uint16)


def _widened(handle: Any) -> Any:
    if not _is_bfloat16(handle):
        return handle
    return interpreter.TensorHandle((handle.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _narrowed(handle: Any) -> Any:
    """Rounds to the nearest, and ties to even, as a GPU does. The interpreter would cut the digits off."""
    numbers = handle.data.astype(np.float32)
    bits = numbers.view(np.uint32)
    rounded = np.where(np.isnan(numbers), 0x7FC0, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)
    return interpreter.TensorHandle(rounded.astype(np.uint16), tl.bfloat16)


def _arithmetic(original: Callable[..., Any], builder: Any, *arguments: Any) -> Any:
    """The interpreter holds bfloat16 as uint16, and would compute on those integers."""
    if not any(map(_is_bfloat16, arguments)):
        return original(builder, *arguments)
    result = original(builder, *map(_widened, arguments))
    has_wider = any(each.data.dtype.kind == "f" for each in arguments if isinstance(each, interpreter.TensorHandle))
    return _narrowed(result) if result.data.dtype.kind == "f" and not has_wider else result


def _cast(original: Callable[..., Any], builder: Any, source: Any, target: Any) -> Any:
    if target.scalar == tl.bfloat16:
        return _narrowed(_widened(source))
    if source.data.dtype == np.bool_:
        return original(builder, interpreter.TensorHandle(source.data, tl.int1), target)
    return original(builder, _widened(source), target)


def _atomic(original: Callable[..., Any], builder: Any, kind: Any, pointers: Any, terms: Any, *rest: Any) -> Any:
    """Triton has no atomic operation on bfloat16 but addition."""
    if not _is_bfloat16(terms):
        return original(builder, kind, pointers, terms, *rest)
    waiting, before = np.flatnonzero(rest[0].data), np.zeros(terms.data.size, np.uint16)
    while waiting.size > 0:
        places, firsts = np.unique(pointers.data.ravel()[waiting], return_index=True)
        turn, everywhere = waiting[firsts], np.ones(places.size, bool)
        before[turn] = interpreter._interpreter.load(places, everywhere, before[turn], before.dtype)
        pair = (interpreter.TensorHandle(bits[turn], tl.bfloat16) for bits in (before, terms.data.ravel()))
        interpreter._interpreter.store(places, builder.create_fadd(*pair).data, everywhere)
        waiting = np.delete(waiting, firsts)
    return interpreter.TensorHandle(before.reshape(terms.data.shape), tl.bfloat16)


def _retyped(tensor: Any, convert: Callable[[Any], Any]) -> Any:
    handle = convert(tensor.handle)
    return tl.tensor(handle, tl.block_type(handle.dtype, tensor.type.shape) if tensor.type.is_block() else handle.dtype)


def _along_an_axis(original: Callable[..., Any], operation: Any, tensor: Any, *positional: Any, **keywords: Any) -> Any:
    if not _is_bfloat16(tensor.handle):
        return original(operation, tensor, *positional, **keywords)
    results = original(operation, _retyped(tensor, _widened), *positional, **keywords)
    if isinstance(results, tl.tensor):
        return _retyped(results, _narrowed)
    return [_retyped(each, _narrowed) if each.dtype == tl.float32 else each for each in results]


def _tune_anew(original: Callable[..., Any], tuner: Any, *positional: Any, **keywords: Any) -> Any:
    """A choice that outlived its call would make an answer depend on the calls before it."""
    tuner.cache.clear()
    return original(tuner, *positional, **keywords)


def _pretend_to_time(_original: object, _tuner: object, *positional: Any, config: Any, **keywords: Any) -> list[float]:
    """Any configuration may win on some GPU. The sizes choose one here, so a hunt tries them all."""
    arguments = (*positional, *keywords.values())
    sizes = [each if isinstance(each, int) else tuple(getattr(each, "shape", ())) for each in arguments]
    return [random.Random(f"{sizes} {config}").random()]


def _from_libdevice(name: str, *operands: Any, **_keywords: object) -> Any:
    first = operands[0]
    if name not in LIBDEVICE or getattr(first, "dtype", None) not in (tl.float32, tl.float64):
        raise InterpreterLimitError(f"libdevice.{name}")
    arrays = [each.handle.data if isinstance(each, tl.tensor) else getattr(each, "value", each) for each in operands]
    found = LIBDEVICE[name](*(np.asarray(each, np.float64) for each in arrays)).astype(first.handle.data.dtype)
    shaped = max((each for each in operands if isinstance(each, tl.tensor)), key=lambda each: len(each.shape))
    return _retyped(shaped, lambda _: interpreter.TensorHandle(found, first.dtype))


def _mend_libdevice() -> None:
    """In the interpreter its functions return None, or fail in words that blame the kernel."""
    mended: dict[object, object] = {}
    for place in ("libdevice", "cuda.libdevice", "hip.libdevice"):
        with suppress(ImportError):
            functions = inspect.getmembers(
                importlib.import_module(f"triton.language.extra.{place}"), inspect.isfunction
            )
            mended |= {
                each: functools.partial(_from_libdevice, name)
                for name, each in functions
                if "libdevice" in each.__module__
            }
    # A kernel's file may have imported them by name already.
    for names in [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]:
        names.update(
            {name: mended[each] for name, each in names.items() if type(each) is FunctionType and each in mended}
        )


class _FloatArgument(float):
    """A compiled kernel gets a float as a scalar tensor, and the interpreter leaves it a number."""

    def to(self, dtype: Any) -> Any:
        return tl.full([], float(self), tl.float32).to(dtype)


def _as_argument(original: Callable[[Any], Any], argument: Any) -> Any:
    return _FloatArgument(argument) if isinstance(argument, float) else original(argument)


def _replace(owner: object, names: str, replacement: Callable[..., Any]) -> None:
    """The replacement gets the original method first. Other releases of Triton lack some of the methods."""

    def around(original: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *positional, **keywords: replacement(original, *positional, **keywords)

    for name in names.split():
        if hasattr(owner, name):
            setattr(owner, name, around(getattr(owner, name)))


def mend_interpreter() -> None:
    builder = interpreter.InterpreterBuilder
    _replace(builder, "unary_op binary_op ternary_op create_fma create_dot create_erf create_rsqrt", _arithmetic)
    _replace(builder, "cast_impl", _cast)
    _replace(builder, "create_atomic_rmw", _atomic)
    _replace(interpreter.ReduceOps, "sum min_max", _along_an_axis)
    _replace(interpreter.ScanOps, "cumsum cumprod", _along_an_axis)
    _replace(autotuner.Autotuner, "run", _tune_anew)
    _replace(autotuner.Autotuner, "_bench", _pretend_to_time)
    _replace(interpreter, "_implicit_cvt", _as_argument)
    _mend_libdevice()


def interpreter_limit(error: BaseException | None) -> str | None:
    """What the interpreter lacks, if that caused the error."""
    if error is None:
        return None
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    origin = trace.tb_frame.f_globals.get("__name__") if trace else None
    if isinstance(error, InterpreterLimitError):
        return str(error)
    if isinstance(error, NotImplementedError) and origin == interpreter.__name__:
        return str(error).partition(" not supported")[0]
    if isinstance(error, AttributeError) and isinstance(error.obj, interpreter.InterpreterBuilder):
        return error.name
    if isinstance(error, RuntimeError) and origin == "triton.runtime.driver":
        return "driver of a GPU"
    return interpreter_limit(error.__cause__)
