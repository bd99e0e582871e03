"""Turns a subscript into slice, flip, index_select and reshape. It needs only the shape of the tensor."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._core import TraceError

# An op's name, and its arguments after the tensor.
Call = tuple[str, tuple[Any, ...]]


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


def _slicing(axis: int, extent: int, chosen: range) -> Iterator[Call]:
    forward = chosen[::-1] if chosen.step < 0 else chosen
    if len(forward) < extent:
        start, end = (forward[0], forward[-1] + 1) if forward else (0, 0)
        yield "slice", (axis, start, end, forward.step if len(forward) > 1 else 1)
    if chosen.step < 0 and len(chosen) > 1:
        yield "flip", (axis,)


def _positions(item: Any, axis: int, extent: int) -> Any:
    """An integer or an array of them, counted from the front."""
    positions = np.asarray(item)
    if positions.size > 0 and positions.dtype.kind not in "iu":
        raise TraceError(f"cannot index with {item!r:.60}")
    for position in positions.flat:
        if not -extent <= int(position) < extent:
            raise TraceError(f"index {position} is out of range for axis {axis}, of size {extent}")
    return positions.astype(np.int64) % max(extent, 1)


def subscript_calls(shape: tuple[int, ...], key: Any, is_traced: Callable[[Any], bool]) -> Iterator[Call]:
    """The calls that make `x[key]` of an `x` of this shape, each on the result of the one before."""
    # Choosing keeps the rank. One reshape at the end drops and adds axes.
    extents: list[int] = []
    result: list[int] = []
    lookups = 0
    for item in _expanded(key, len(shape)):
        if item is None:
            result.append(1)
            continue
        axis = len(extents)
        if isinstance(item, slice):
            chosen = range(shape[axis])[item]
            yield from _slicing(axis, shape[axis], chosen)
            extents.append(len(chosen))
            result.append(len(chosen))
            continue
        if getattr(item, "dtype", None) == "bool":
            if item.shape != (shape[axis],):
                raise TraceError(f"a mask for axis {axis} must have shape [{shape[axis]}], not {list(item.shape)}")
            item = np.flatnonzero(item.elements() if is_traced(item) else item)
        index = item if is_traced(item) else _positions(item, axis, shape[axis])
        lookups += index.ndim > 0
        if lookups > 1:
            raise TraceError("a subscript can have one list or tensor of indices; use assay.gather")
        if isinstance(index, np.integer):
            yield from _slicing(axis, shape[axis], range(operator.index(index), operator.index(index) + 1))
        else:
            yield "index_select", (axis, index if index.ndim == 1 else index.reshape(-1))
        extents.append(math.prod(index.shape))
        result += index.shape
    if extents != result:
        yield "reshape", (result,)
