"""Fourier transforms of real signals and along several axes."""

from functools import partial

import mpmath as mp

from .along_axes import Lane, along, transform
from .numbers import Array, Table


def half_spectrum(x: Array, n: int, dim: int, norm: str) -> Array:
    return along(transform)(x, dim, n=n, norm=norm, sign=-1).take(range(n // 2 + 1), dim)


def real_signal(half: Lane, n: int, norm: str) -> Lane:
    """Term n − k is the conjugate of term k. The real part leaves out what such a spectrum cannot hold."""
    half = half + [mp.mpf(0)] * n
    return [x.real for x in transform([half[k] if 2 * k <= n else mp.conj(half[n - k]) for k in range(n)], n, norm, 1)]


def axes_and_sizes(x: Array, s: list[int] | None, dim: list[int] | None) -> list[tuple[int, int]]:
    axes = list(range(-len(s or x.shape), 0)) if dim is None else dim
    return [(axis, x.shape[axis] if n == -1 else n) for axis, n in zip(axes, s or [-1] * len(axes), strict=True)]


def transformed(x: Array, axes: list[tuple[int, int]], norm: str, sign: int) -> Array:
    for axis, n in axes:
        x = along(transform)(x, axis, n=n, norm=norm, sign=sign)
    return x


def fftn(x: Array, s: list[int] | None, dim: list[int] | None, norm: str, sign: int) -> Array:
    return transformed(x, axes_and_sizes(x, s, dim), norm, sign)


def rfftn(x: Array, s: list[int] | None, dim: list[int] | None, norm: str) -> Array:
    *others, (last, n) = axes_and_sizes(x, s, dim)
    return transformed(half_spectrum(x, n, last, norm), others, norm, -1)


def irfftn(x: Array, s: list[int] | None, dim: list[int] | None, norm: str) -> Array:
    *others, (last, n) = axes_and_sizes(x, s, dim)
    n = n if s and s[-1] != -1 else 2 * (n - 1)
    return along(real_signal)(transformed(x, others, norm, 1), last, n=n, norm=norm)


OPS: Table = {
    "fftn": partial(fftn, sign=-1),
    "ifftn": partial(fftn, sign=1),
    "rfftn": rfftn,
    "irfftn": irfftn,
    "rfft": lambda x, n, dim, norm: rfftn(x, [n or -1], [dim], norm),
    "irfft": lambda x, n, dim, norm: irfftn(x, [n or -1], [dim], norm),
}
