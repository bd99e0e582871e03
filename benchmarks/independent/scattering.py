"""The ops that write to indexed places."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import mpmath as mp
import numpy as np

from .along_axes import Lane, mean, total
from .numbers import Array, Number, Table, UncheckedError, greatest, is_complex, least, number

Merge = Callable[[Lane], Number]
MERGES: dict[str, Merge] = {"sum": total, "prod": math.prod, "mean": mean, "amax": greatest, "amin": least}


def only(writes: Lane) -> Number:
    if len(writes) > 1:
        raise UncheckedError("any of several writes to one place may win")
    return writes[0]


def scattered(x: Array, index: Array, source: Array, dim: int, merge: Merge, include_self: bool) -> Array:
    """Each element of the source goes to its own place, except that the index gives the position along `dim`."""
    y, index, source = (np.atleast_1d(each).copy() for each in (x, index, source))
    arrivals: dict[tuple[int, ...], Lane] = defaultdict(list)
    for at in np.ndindex(index.shape):
        place = list(at)
        place[dim] = int(index[at])
        arrivals[tuple(place)].append(source[at])
    for at, writes in arrivals.items():
        y[at] = merge([y[at], *writes] if include_self else writes)
    return y.reshape(x.shape)


def by_slices(x: Array, index: Array, source: Array, dim: int, merge: Merge, include_self: bool) -> Array:
    everywhere = np.broadcast_to(index, np.moveaxis(source, dim, -1).shape)
    return scattered(x, np.moveaxis(everywhere, -1, dim), source, dim, merge, include_self)


def index_fill(x: Array, index: Array, dim: int, value: float) -> Array:
    y = np.atleast_1d(x).copy()
    # A complex tensor stays complex where all of it is filled.
    np.moveaxis(y, dim, 0)[index.astype(int)] = mp.mpc(value) if any(map(is_complex, x.flat)) else number(value)
    return y.reshape(x.shape)


OPS: Table = {
    "scatter_add": partial(scattered, merge=total, include_self=True),
    "scatter_reduce": lambda x, index, source, dim, reduce, include_self: scattered(
        x, index, source, dim, MERGES[reduce], include_self
    ),
    "index_add": partial(by_slices, merge=total, include_self=True),
}
MOVEMENTS: Table = {
    "scatter": partial(scattered, merge=only, include_self=False),
    "index_copy": partial(by_slices, merge=only, include_self=False),
    "index_fill": index_fill,
}
