"""Turns reads and writes of strided views into steps on the whole of the memory that they share.

The user's code holds real arrays, on which the library works out every view's strides. Their elements are never
computed. What the memory behind them holds is a recorded tensor, and each write makes a new one.
"""

import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core import TraceError
from .._tensor import Tensor
from . import steps
from .steps import apply, broadcast, narrowed, permuted, reshaped


@dataclass(frozen=True)
class Layout:
    """Strides and the offset count elements of the view's own dtype."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int


@dataclass(frozen=True)
class _Box:
    """A view as a range along each axis of the memory, once that has been given the shape `whole`."""

    whole: list[int]
    ranges: list[range]
    # The view's long axes that are no repeats, in the order of their strides.
    axes: list[int]


def _box_of(layout: Layout, size: int) -> _Box | None:
    axes = [axis for axis, extent in enumerate(layout.shape) if extent > 1 and layout.strides[axis]]
    axes.sort(key=lambda axis: -abs(layout.strides[axis]))
    levels = [(abs(layout.strides[axis]), layout.shape[axis]) for axis in axes]
    offset = layout.offset + sum(min(layout.strides[axis], 0) * (layout.shape[axis] - 1) for axis in axes)
    whole, ranges = [], []
    for stride, count in levels if levels and levels[-1][0] == 1 else [*levels, (1, 1)]:
        start, offset = divmod(offset, stride)
        if size % stride or start + count > size // stride:
            return None
        whole.append(size // stride)
        ranges.append(range(start, start + count))
        size = stride
    return _Box(whole, ranges, axes)


def _flipped(x: Tensor, layout: Layout) -> Tensor:
    axes = [axis for axis, stride in enumerate(layout.strides) if stride < 0 and x.shape[axis] > 1]
    return steps.unary("flip", x, dims=axes) if axes else x


def _places(layout: Layout) -> Tensor:
    rank = len(layout.shape)
    parts = (steps.counting(layout.shape[axis], axis, rank, layout.strides[axis]) for axis in range(rank))
    return broadcast(steps.total([steps.full((), layout.offset, "int64"), *parts]), layout.shape)


def _with_box(whole: Tensor, ranges: Sequence[range], part: Tensor, axis: int = 0) -> Tensor:
    if axis == whole.ndim:
        return part
    start, stop = ranges[axis].start, ranges[axis].stop
    middle = _with_box(narrowed(whole, axis, start, stop - start), ranges, part, axis + 1)
    ends = [narrowed(whole, axis, first, count) for first, count in ((0, start), (stop, whole.shape[axis] - stop))]
    return steps.joined([ends[0], middle, ends[1]], axis)


def _seen_as(content: Tensor, dtype: str) -> Tensor:
    """The same memory as complex numbers, or as their parts."""
    if content.dtype == dtype:
        return content
    if "complex" in content.dtype and content.real.dtype == dtype:
        parts: Tensor = apply("stack", content.real, content.imag, dim=-1)
        return parts
    if (content.dtype, dtype) not in (("float32", "complex64"), ("float64", "complex128")):
        raise TraceError(f"the bits of {content.dtype} cannot be read as {dtype}")
    pairs = reshaped(content, (content.numel() // 2, 2))
    numbers: Tensor = apply("complex", pairs[:, 0], pairs[:, 1])
    return numbers


@dataclass
class Memory:
    # In the order of the addresses, and in any shape.
    content: Tensor
    # What views have read since the last write.
    seen: dict[Layout, Tensor] = field(default_factory=dict)

    def read(self, layout: Layout) -> Tensor:
        if layout not in self.seen:
            self.seen[layout] = (
                self._gathered(layout) if math.prod(layout.shape) else steps.full(layout.shape, 0, layout.dtype)
            )
        return self.seen[layout]

    def _gathered(self, layout: Layout) -> Tensor:
        content = _seen_as(self.content, layout.dtype)
        if (box := _box_of(layout, content.numel())) is None:
            return steps.selected(steps.flat(content), 0, _places(layout))
        own_shape = [extent if axis in box.axes else 1 for axis, extent in enumerate(layout.shape)]
        part = content
        if [len(each) for each in box.ranges] != box.whole or box.axes != sorted(box.axes):
            part = reshaped(content, box.whole)
            for axis, each in enumerate(box.ranges):
                part = narrowed(part, axis, each.start, len(each))
            part = permuted(reshaped(part, (layout.shape[axis] for axis in box.axes)), np.argsort(box.axes).tolist())
        return broadcast(_flipped(reshaped(part, own_shape), layout), layout.shape)

    def write(self, layout: Layout, value: Tensor) -> None:
        value = broadcast(steps.cast(value, layout.dtype), layout.shape)
        if not value.numel():
            return
        content = _seen_as(self.content, layout.dtype)
        box = _box_of(layout, content.numel())
        if box is None or math.prod(map(len, box.ranges)) < value.numel():
            flat = (steps.flat(each) for each in (content, _places(layout), value))
            self.content = apply("index_copy", *flat, dim=0)
        else:
            part = permuted(
                reshaped(_flipped(value, layout), (layout.shape[axis] for axis in sorted(box.axes))),
                np.argsort(np.argsort(box.axes)).tolist(),
            )
            is_whole = part.numel() == content.numel()
            self.content = (
                part
                if is_whole
                else _with_box(reshaped(content, box.whole), box.ranges, reshaped(part, map(len, box.ranges)))
            )
        self.seen = {layout: value}


class ByIdentity(dict[int, Any]):
    """What is known of objects, by their `id`, for as long as they live."""

    def keep(self, owner: Any, known: Any) -> None:
        key = id(owner)
        if key not in self:
            weakref.finalize(owner, _forgetting(weakref.ref(self), key))
        self[key] = known


def _forgetting(table: "weakref.ref[ByIdentity]", key: int) -> Callable[[], None]:
    def forget() -> None:
        if (known := table()) is not None:
            known.pop(key, None)

    return forget
