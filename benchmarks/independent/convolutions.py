"""Convolutions and their transposes, as sums over the kernel's taps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .numbers import Array, Table, zeros


def per_axis(values: list[int], axes: int) -> Array:
    return np.broadcast_to(values, axes)


def places(first: Array, counts: Array, steps: Array) -> tuple[Any, ...]:
    """Indexes a grid in the last axes."""
    return (..., *(slice(start, start + n * step, step) for start, n, step in zip(first, counts, steps, strict=True)))


def correlation(x: Array, weight: Array, stride: Array, padding: Array, dilation: Array) -> Array:
    """y[n, o, i] = Σ weight[o, c, k] · x[n, c, i·stride + k·dilation − padding]"""
    x = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding, strict=True)], constant_values=0)
    counts = (x.shape[2:] - dilation * np.subtract(weight.shape[2:], 1) - 1) // stride + 1
    y = zeros(len(weight), len(x), *counts)
    for k in np.ndindex(weight.shape[2:]):
        y += np.tensordot(weight[(..., *k)], x[places(k * dilation, counts, stride)], (1, 1))
    return y.swapaxes(0, 1)


def transposed(x: Array, weight: Array, stride: Array, padding: Array, dilation: Array, output_padding: Array) -> Array:
    """y[n, o, i·stride + k·dilation − padding] += weight[c, o, k] · x[n, c, i]"""
    sizes = stride * np.subtract(x.shape[2:], 1) + dilation * np.subtract(weight.shape[2:], 1) + 1 + output_padding
    y = zeros(weight.shape[1], len(x), *sizes)
    for k in np.ndindex(weight.shape[2:]):
        y[places(k * dilation, x.shape[2:], stride)] += np.tensordot(weight[(..., *k)], x, (0, 1))
    return y[places(padding, sizes - 2 * padding, np.ones_like(sizes))].swapaxes(0, 1)


def grouped(
    formula: Callable[..., Array], x: Array, weight: Array, bias: Array = 0, *, groups: int, **attrs: list[int]
) -> Array:
    if x.ndim < weight.ndim:
        return grouped(formula, x[None], weight, bias, groups=groups, **attrs)[0]
    axes = weight.ndim - 2
    geometry = {name: per_axis(values, axes) for name, values in attrs.items()}
    pairs = zip(np.split(x, groups, 1), np.split(weight, groups), strict=True)
    return np.concatenate([formula(*pair, **geometry) for pair in pairs], 1) + np.reshape(bias, (-1,) + (1,) * axes)


OPS: Table = {
    f"{name}{axes}d": partial(grouped, formula)
    for name, formula in (("conv", correlation), ("conv_transpose", transposed))
    for axes in (1, 2, 3)
}
