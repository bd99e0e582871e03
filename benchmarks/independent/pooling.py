"""Maxima and means over windows in the last axes."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import mpmath as mp
import numpy as np

from .along_axes import Lane, mean, total
from .convolutions import per_axis
from .numbers import Array, Number, Table, greatest, zeros


def pooled(x: Array, windows: list[list[range]], formula: Callable[[Lane, int], Number]) -> Array:
    """`windows` has a list for each axis. `formula` takes a window's elements, and its size with the padding."""
    batch, sizes = x.shape[: -len(windows)], x.shape[-len(windows) :]
    y = zeros(*batch, *map(len, windows))
    for at in np.ndindex(y.shape):
        window = [each[i] for each, i in zip(windows, at[len(batch) :], strict=True)]
        inside = [[i for i in span if 0 <= i < size] for span, size in zip(window, sizes, strict=True)]
        elements = [x[at[: len(batch)] + place] for place in itertools.product(*inside)]
        y[at] = formula(elements, math.prod(map(len, window)))
    return y


def sliding(ceil_mode: bool, size: int, kernel: int, stride: int, padding: int, dilation: int) -> list[range]:
    """Under `ceil_mode` the last window may be cut short, but may not start in the padding on the right."""
    span = dilation * (kernel - 1) + 1
    last = (math.ceil if ceil_mode else math.floor)((size + 2 * padding - span) / stride)
    starts = [i * stride - padding for i in range(last + 1)]
    return [range(start, min(start + span, size + padding), dilation) for start in starts if start < size]


def windows_of(
    shape: Sequence[int],
    kernel_size: list[int],
    stride: list[int] | None,
    padding: list[int],
    ceil_mode: bool,
    dilation: list[int] | None = None,
) -> list[list[range]]:
    columns = [per_axis(each, len(shape)) for each in (kernel_size, stride or kernel_size, padding, dilation or [1])]
    return [sliding(ceil_mode, *axis) for axis in zip(shape, *columns, strict=True)]


def max_pool(axes: int, x: Array, **attrs: Any) -> Array:
    return pooled(x, windows_of(x.shape[-axes:], **attrs), lambda lane, _: greatest([-mp.inf, *lane]))


def avg_pool(axes: int, x: Array, count_include_pad: bool, divisor_override: int | None = None, **attrs: Any) -> Array:
    def average(lane: Lane, padded: int) -> Number:
        return total(lane) / (divisor_override or (padded if count_include_pad else len(lane)))

    return pooled(x, windows_of(x.shape[-axes:], **attrs), average)


def adaptive(formula: Callable[[Lane], Number], axes: int, x: Array, output_size: list[int]) -> Array:
    """Each window is the smallest that covers its equal share of the axis."""
    windows = [
        [range(i * size // count, math.ceil((i + 1) * size / count)) for i in range(count)]
        for size, count in zip(x.shape[-axes:], per_axis(output_size, axes), strict=True)
    ]
    return pooled(x, windows, lambda lane, _: formula(lane))


FORMULAS: Table = {
    "max_pool": max_pool,
    "avg_pool": avg_pool,
    "adaptive_max_pool": partial(adaptive, greatest),
    "adaptive_avg_pool": partial(adaptive, mean),
}
OPS: Table = {f"{name}{axes}d": partial(formula, axes) for name, formula in FORMULAS.items() for axes in (1, 2, 3)}
