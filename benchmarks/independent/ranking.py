"""Sorting, and the positions of extremes. The last result of each op holds positions."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath as mp
import numpy as np

from .along_axes import Lane, along, reduction
from .numbers import Array, Number, Table, Tied


def order(lane: Lane, descending: bool, stable: bool) -> Lane:
    """NaN counts as the greatest."""
    keys = [(True, 0) if mp.isnan(x) else (False, x) for x in lane]
    counts = Counter(keys)
    places = sorted(range(len(lane)), key=keys.__getitem__, reverse=descending)
    return [mp.mpf(i) if stable or counts[keys[i]] == 1 else Tied(i) for i in places]


def sort(x: Array, dim: int, descending: bool, stable: bool) -> tuple[Array, Array]:
    values = along(lambda lane: [lane[int(i)] for i in order(lane, descending, stable)])(x, dim)
    return values, along(order)(x, dim, descending=descending, stable=stable)


def topk(x: Array, k: int, dim: int, largest: bool) -> tuple[Array, ...]:
    return tuple(np.take(each, range(k), dim) if x.ndim else each for each in sort(x, dim, largest, False))


def first_extreme(pick: Callable[..., Any], x: Array, dim: int | None, keepdim: bool) -> Array:
    """A NaN is both the greatest and the least."""

    def place(lane: Lane) -> Number:
        nans = [i for i, each in enumerate(lane) if mp.isnan(each)]
        return nans[0] if nans else lane.index(pick(lane))

    return reduction(place)(x, list(range(x.ndim)) if dim is None or not x.ndim else [dim], keepdim)


OPS: Table = {
    "sort": sort,
    "argsort": along(order),
    "topk": topk,
    "argmax": partial(first_extreme, max),
    "argmin": partial(first_extreme, min),
}
