"""Subscripts, as slice, flip, index_select and reshape."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core import TraceError

if TYPE_CHECKING:
    from ._tensor import Tensor


def _expanded(key: Any, rank: int) -> list[Any]:
    """One item for each axis, with each None kept in its place."""
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = [at for at, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise TraceError("a subscript can have one ellipsis")
    axes = sum(item is not None and item is not Ellipsis for item in items)
    if axes > rank:
        raise TraceError(f"{axes} indices are too many for a tensor of rank {rank}")
    at = ellipses[0] if ellipses else len(items)
    items[at : at + 1] = [slice(None)] * (rank - axes)
    return items


def _sliced(x: "Tensor", axis: int, chosen: range) -> "Tensor":
    if chosen.step < 0:
        forward = _sliced(x, axis, chosen[::-1])
        return forward.flip(axis) if len(chosen) > 1 else forward
    if len(chosen) == x.shape[axis]:
        return x
    start, end = (chosen[0], chosen[-1] + 1) if chosen else (0, 0)
    result: Tensor = x.slice(axis, start, end, chosen.step if len(chosen) > 1 else 1)
    return result


def _positions(item: Any, axis: int, extent: int) -> Any:
    """An integer or an array of them, counted from the front."""
    positions = np.asarray(item)
    if positions.size > 0 and positions.dtype.kind not in "iu":
        hint = "; shapes are static, so use assay.where for a mask" if positions.dtype == bool else ""
        raise TraceError(f"cannot index with {item!r:.60}{hint}")
    for position in positions.flat:
        if not -extent <= int(position) < extent:
            raise TraceError(f"index {position} is out of range for axis {axis}, of size {extent}")
    return positions.astype(np.int64) % max(extent, 1)


def subscripted(x: "Tensor", key: Any) -> "Tensor":
    shape: list[int] = []
    axis = lookups = 0
    for item in _expanded(key, x.ndim):
        if item is None:
            shape.append(1)
            continue
        if isinstance(item, slice):
            x = _sliced(x, axis, range(x.shape[axis])[item])
            shape.append(x.shape[axis])
        else:
            index = item if isinstance(item, type(x)) else _positions(item, axis, x.shape[axis])
            if index.dtype == "bool":
                raise TraceError("cannot index with a mask; shapes are static, so use assay.where")
            lookups += index.ndim > 0
            if lookups > 1:
                raise TraceError("a subscript can have one list or tensor of indices; use assay.gather")
            if isinstance(index, np.integer):
                x = _sliced(x, axis, range(operator.index(index), operator.index(index) + 1))
            else:
                x = x.index_select(axis, index if index.ndim == 1 else index.reshape(-1))
            shape += index.shape
        axis += 1
    return x if x.shape == tuple(shape) else x.reshape(shape)
