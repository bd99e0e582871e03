"""Reading and writing through arrays of indices, by NumPy's rules, which PyTorch shares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import TraceError
from .._tensor import Tensor, constant
from . import steps
from .session import Session
from .steps import apply, broadcast, cast, moved, permuted, reshaped

# For each of the leading axes, a recorded index, a NumPy array of them, or None for the whole axis.
Indices = Sequence[Any]


def from_the_front(session: Session, index: Any, extent: int) -> Tensor:
    """The index, with negative entries counted from the end."""
    if not isinstance(index, Tensor):
        if np.any((index < -extent) | (index >= extent)):
            raise TraceError(f"an index is out of range for an axis of {extent}")
        return steps.stored(np.asarray(index, np.int64) % max(extent, 1), "int64")
    session.index_uses.append((index.value, extent))
    source = index.value.source
    while source is not None and source.op in ("narrow", "slice", "reshape", "flip", "permute", "to"):
        source = source.operands[0].source
    index = cast(index, "int64")
    is_natural = source is not None and source.op in ("argsort", "sort", "topk", "argmax", "argmin")
    return index if is_natural else steps.where(index < 0, index + extent, index)


@dataclass(frozen=True)
class _Lookup:
    """The indexed axes are brought together at `place` and merged, and `index` runs along the result."""

    axes: list[int]
    place: int
    index: Tensor

    def merged(self, x: Tensor) -> Tensor:
        x, end = moved(x, self.axes, self.place), self.place + len(self.axes)
        return reshaped(x, (*x.shape[: self.place], math.prod(x.shape[self.place : end]), *x.shape[end:]))


def _lookup(session: Session, shape: Sequence[int], indices: Indices) -> _Lookup:
    plain: list[Any] = []
    for index in indices:
        if index is None or index.dtype != "bool":
            plain.append(index)
        elif index.ndim == 0 or index.shape != tuple(shape[len(plain) : len(plain) + index.ndim]):
            raise TraceError(f"a mask of shape {list(index.shape)} does not fit shape {list(shape)}")
        else:
            plain += np.nonzero(index.elements() if isinstance(index, Tensor) else index)
    axes = [axis for axis, index in enumerate(plain) if index is not None]
    flat = from_the_front(session, plain[axes[0]], shape[axes[0]])
    for axis in axes[1:]:
        flat = flat * shape[axis] + from_the_front(session, plain[axis], shape[axis])
    return _Lookup(axes, axes[0] if axes[-1] - axes[0] < len(axes) else 0, flat)


def looked_up(session: Session, x: Tensor, indices: Indices) -> Tensor:
    lookup = _lookup(session, x.shape, indices)
    return steps.selected(lookup.merged(x), lookup.place, lookup.index)


def written(session: Session, x: Tensor, indices: Indices, values: Tensor, adds: bool = False) -> Tensor:
    values = cast(values, x.dtype)
    if len(indices) == 1 and isinstance(mask := indices[0], Tensor) and mask.dtype == "bool" and values.numel() == 1:
        # The shapes do not depend on the mask, so the program holds for any.
        mask, value = reshaped(mask, (*mask.shape, *[1] * (x.ndim - mask.ndim))), reshaped(values, ())
        return steps.where(mask, x + value if adds else value, x)
    lookup = _lookup(session, x.shape, indices)
    merged, place, index = lookup.merged(x), lookup.place, lookup.index
    front, back = merged.shape[:place], merged.shape[place + 1 :]
    values = reshaped(values, values.shape[max(values.ndim - len(front) - index.ndim - len(back), 0) :])
    source = reshaped(broadcast(values, (*front, *index.shape, *back)), (*front, index.numel(), *back))
    result = steps.in_any_dtype("index_add" if adds else "index_copy", merged, steps.flat(index), source, dim=place)
    others = [axis for axis in range(x.ndim) if axis not in lookup.axes]
    order = [*others[:place], *lookup.axes, *others[place:]]
    return permuted(reshaped(result, (x.shape[axis] for axis in order)), np.argsort(order).tolist())


def taken_along(session: Session, x: Tensor, index: Any, axis: int) -> Tensor:
    """As `numpy.take_along_axis`, which broadcasts the other axes."""
    axis %= x.ndim
    index = from_the_front(session, index, x.shape[axis])
    others = np.broadcast_shapes(*((*each.shape[:axis], 1, *each.shape[axis + 1 :]) for each in (x, index)))
    x, index = (broadcast(each, (*others[:axis], each.shape[axis], *others[axis + 1 :])) for each in (x, index))
    result: Tensor = apply("gather", x, index, dim=axis)
    return result


def rolled(x: Tensor, shifts: Sequence[int], axes: Sequence[int]) -> Tensor:
    for shift, axis in zip(shifts, axes, strict=True):
        extent = x.shape[axis]
        cut = -shift % max(extent, 1)
        x = steps.joined([steps.narrowed(x, axis, cut, extent - cut), steps.narrowed(x, axis, 0, cut)], axis)
    return x


def repeated(x: Tensor, counts: Any, axis: int) -> Tensor:
    """Each slice along the axis, as often as `counts` says."""
    return steps.selected(x, axis, constant(np.repeat(np.arange(x.shape[axis]), counts)))


def tiled(x: Tensor, counts: Sequence[int]) -> Tensor:
    rank = max(x.ndim, len(counts))
    pairs = list(zip((1,) * (rank - len(counts)) + tuple(counts), (1,) * (rank - x.ndim) + x.shape, strict=True))
    spread = broadcast(
        reshaped(x, (size for _, own in pairs for size in (1, own))), [size for pair in pairs for size in pair]
    )
    return reshaped(spread, map(math.prod, pairs))
