"""Short sequences of ops that the recorders of all libraries need."""

import functools
import json
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import TraceError
from .._data import is_floating
from .._graph import Step, current_scope, finished, outside_operands
from .._tensor import Tensor, constant, op

Shape = Sequence[int]
# A constant of more elements is searched for a pattern, since its text would be long.
FEW_ELEMENTS = 256
LOGIC: dict[str, Callable[..., Any]] = {
    "not": operator.inv,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.ne,
}


def apply(name: str, *operands: Any, **attrs: Any) -> Any:
    return op(name)(*operands, **attrs)


def unary(name: str, x: Tensor, /, **attrs: Any) -> Tensor:
    result: Tensor = op(name)(x, **attrs)
    return result


def where(condition: Tensor, chosen: Any, other: Any) -> Tensor:
    result: Tensor = op("where")(condition, chosen, other)
    return result


def cast(x: Tensor, dtype: str) -> Tensor:
    if "complex" in x.dtype and "complex" not in dtype:
        x = x != 0 if dtype == "bool" else x.real
    return x if x.dtype == dtype else unary("to", x, dtype=dtype)


def reshaped(x: Tensor, shape: Iterable[int]) -> Tensor:
    if (wanted := tuple(shape)) == x.shape:
        return x
    source = x.value.source
    return (
        unary("reshape", x, shape=wanted)
        if source is None or source.op != "reshape"
        else reshaped(Tensor(source.operands[0]), wanted)
    )


def flat(x: Tensor) -> Tensor:
    return reshaped(x, [x.numel()])


def permuted(x: Tensor, order: Iterable[int]) -> Tensor:
    axes = [axis % x.ndim for axis in order]
    return x if axes == sorted(axes) else unary("permute", x, dims=axes)


def moved(x: Tensor, axes: Sequence[int], to: int) -> Tensor:
    """With these axes side by side, from position `to` on."""
    others = [axis for axis in range(x.ndim) if axis not in axes]
    return permuted(x, [*others[:to], *axes, *others[to:]])


def broadcast(x: Tensor, shape: Shape) -> Tensor:
    return x if x.shape == tuple(shape) else unary("broadcast_to", x, shape=shape)


def narrowed(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    return x if length == x.shape[axis] else unary("narrow", x, dim=axis, start=start, length=length)


def joined(parts: Iterable[Tensor], axis: int) -> Tensor:
    given = list(parts)
    filled = [each for each in given if each.shape[axis] > 0] or given[:1]
    result: Tensor = filled[0] if len(filled) == 1 else apply("cat", *filled, dim=axis)
    return result


def selected(x: Tensor, axis: int, index: Tensor) -> Tensor:
    """The index's axes take the place of that axis."""
    axis %= x.ndim
    rows = apply("index_select", x, flat(index), dim=axis)
    return reshaped(rows, (*x.shape[:axis], *index.shape, *x.shape[axis + 1 :]))


def full(shape: Shape, value: Any, dtype: str) -> Tensor:
    if isinstance(value, Tensor):
        return broadcast(cast(value, dtype), shape)
    number = (
        value
        if "complex" in dtype
        else value.real
        if "float" in dtype
        else bool(value)
        if dtype == "bool"
        else int(value)
    )
    return broadcast(constant(number, dtype), shape)


def counting(count: int, axis: int = 0, rank: int = 1, step: int = 1) -> Tensor:
    """0, 1, ... times the step, along that axis of a tensor of that rank."""
    return constant(step * np.arange(count).reshape(count, *[1] * (rank - axis - 1)), "int64")


def stored(array: Any, dtype: str) -> Tensor:
    """A constant. One that repeats along axes or diagonals, as fills and masks do, is stored once and spread out."""
    if array.size <= FEW_ELEMENTS:
        return constant(array, dtype)
    part = array
    for axis in range(array.ndim):
        first = part.take([0], axis)
        part = first if np.array_equal(np.broadcast_to(first, part.shape), part, equal_nan=True) else part
    if (
        part.size > FEW_ELEMENTS
        and part.ndim > 1
        and min(part.shape[-2:]) > 2
        and np.array_equal(part[..., 1:, 1:], part[..., :-1, :-1])
    ):
        diagonals = constant(np.concatenate([part[..., :0:-1, 0], part[..., 0, :]], -1), dtype)
        return broadcast(
            unary("flip", unary("unfold", diagonals, dimension=-1, size=part.shape[-1], step=1), dims=-2), array.shape
        )
    return broadcast(constant(part, dtype), array.shape)


def detached(x: Tensor) -> Tensor:
    return unary("stop_gradient", x) if x.value.varies and is_floating(x.dtype) else x


def in_any_dtype(name: str, *operands: Any, **attrs: Any) -> Any:
    """The op, also on booleans and integers that it does not take. Those go through a dtype that holds them."""
    entry = _core.op_named(name)
    data = [at for at, each in enumerate(operands) if isinstance(each, Tensor) and at not in entry.auxiliary]
    dtype = functools.reduce(_core.promote, (operands[at].dtype for at in data), "bool")
    if entry.takes(dtype) or is_floating(dtype):
        return apply(name, *operands, **attrs)
    wide = "int64" if entry.takes("int64") and not dtype.startswith("float8") else "float64"
    results = apply(name, *(cast(each, wide) if at in data else each for at, each in enumerate(operands)), **attrs)

    def back(result: Tensor) -> Tensor:
        # Rounding first keeps a replay's tiny disturbance from changing the integer.
        return cast(unary("round", result) if result.dtype == "float64" and "int" in dtype else result, dtype)

    if name in ("argmax", "argmin", "argsort", "lt", "le", "gt", "ge"):
        return results
    return (back(results[0]), *results[1:]) if isinstance(results, tuple) else back(results)


def truth(x: Tensor) -> Tensor:
    return cast(x, "bool")


def counted(mask: Tensor, axes: Any, keepdim: bool) -> Tensor:
    return unary("sum", truth(mask), dim=axes, keepdim=keepdim)


def is_nan(x: Tensor) -> Tensor:
    return x != x


def is_infinite(x: Tensor) -> Tensor:
    if "complex" in x.dtype:
        return is_infinite(x.real) | is_infinite(x.imag)
    return abs(x) == math.inf if is_floating(x.dtype) else full(x.shape, False, "bool")


def is_finite(x: Tensor) -> Tensor:
    return ~(is_nan(x) | is_infinite(x))


def cube_root(x: Tensor) -> Tensor:
    return unary("sign", x) * abs(x) ** (1 / 3)


def quotient(a: Any, b: Any, rest: str) -> Tensor:
    """The whole number that goes with the remainder `rest`, in the operands' dtype."""
    exact = a - apply(rest, a, b)
    whole = exact if is_floating(exact.dtype) else cast(exact, "float64")
    return cast(unary("round", whole / b), exact.dtype)


def padded(x: Tensor, widths: Sequence[tuple[int, int]], value: Any) -> Tensor:
    """A pair of widths for each axis. A negative one cuts elements off."""
    for axis, (before, after) in enumerate(widths):
        x = narrowed(x, axis, max(-before, 0), x.shape[axis] + min(before, 0) + min(after, 0))
    widths = [(max(before, 0), max(after, 0)) for before, after in widths]
    if not isinstance(value, Tensor) and value == 0 and any(map(any, widths)):
        return unary("pad", x, pad=[width for pair in widths[::-1] for width in pair])
    for axis, pair in enumerate(widths):
        ends = [full((*x.shape[:axis], width, *x.shape[axis + 1 :]), value, x.dtype) for width in pair if any(pair)]
        x = joined([*ends[:1], x, *ends[1:]], axis)
    return x


def padded_by_mode(x: Tensor, widths: Sequence[tuple[int, int]], mode: str) -> Tensor:
    """With its own elements, by one of the modes of `numpy.pad`."""
    if mode == "wrap":
        # What is cut off does not come round again.
        x = padded(x, [(min(before, 0), min(after, 0)) for before, after in widths], 0)
        widths = [(max(before, 0), max(after, 0)) for before, after in widths]
    for axis, (before, after) in enumerate(widths):
        places = np.pad(np.arange(x.shape[axis]), (max(before, 0), max(after, 0)), mode)  # type: ignore[call-overload]
        x = selected(x, axis, constant(places[max(-before, 0) : len(places) + min(after, 0)])) if before or after else x
    return x


def einsum(operands: Sequence[Tensor], inputs: Sequence[Iterable[int]], output: Iterable[int]) -> Tensor:
    result: Tensor = in_any_dtype("einsum", *operands, inputs=[list(each) for each in inputs], output=list(output))
    return result


def folded(combine: Callable[[Any, Any], Any], parts: Iterable[Any]) -> Any:
    return functools.reduce(combine, parts)


def total(parts: Iterable[Any]) -> Any:
    return folded(operator.add, parts)


def value_and_gradient(loss: Tensor, leaves: Sequence[Tensor]) -> tuple[Tensor, list[Tensor | None]]:
    """Makes the steps from the leaves to the loss a function, so that each library differentiates it in its own way.

    The gradient by a leaf that the loss does not depend on is None.
    """
    scope, starts = current_scope(), {each.value for each in leaves}
    reached = set(starts)
    steps: list[Step] = []
    for step in scope.steps:
        if not reached.isdisjoint(step.operands) and starts.isdisjoint(step.results):
            reached.update(step.results)
            steps.append(step)
    needed, kept = {loss.value}, []
    for step in reversed(steps):
        if not needed.isdisjoint(step.results):
            needed.update(step.operands)
            kept.append(step)
    operands = outside_operands(kept[::-1]) or [loss.value]
    wrt = [value for value in operands if value in starts]
    if not wrt:
        raise TraceError("the result does not depend on anything that needs a gradient")
    function = finished(scope.program, operands, kept[::-1], [loss.value])
    value, *parts = scope.add("value_and_grad", operands, {"function": function, "wrt": list(map(operands.index, wrt))})
    gradients = dict(zip(wrt, parts, strict=True))
    return Tensor(value), [Tensor(gradients[each.value]) if each.value in gradients else None for each in leaves]


def attrs_of(step: Step) -> dict[str, Any]:
    attrs: dict[str, Any] = json.loads(step.attrs)
    return attrs
