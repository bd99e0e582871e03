"""Reductions, scans, normalisations, contractions and the ops that move data."""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

from .elementwise import log_add_exp, strict
from .numbers import Array, Number, Table, array, divide, each, greatest, least, zeros

Lane = list[Number]


def reduction(formula: Callable[..., Number]) -> Callable[..., Array]:
    def apply(x: Array, dim: list[int], keepdim: bool = False, **attrs: Any) -> Array:
        moved = np.moveaxis(x, dim, range(x.ndim - len(dim), x.ndim))
        kept = moved.shape[: x.ndim - len(dim)]
        results = [formula(list(moved[(*at, ...)].flat), **attrs) for at in np.ndindex(kept)]
        return np.expand_dims(array(results).reshape(kept), tuple(dim) if keepdim else ())

    return apply


def along(formula: Callable[..., Lane]) -> Callable[..., Array]:
    def apply(x: Array, dim: int, **attrs: Any) -> Array:
        moved = np.moveaxis(np.atleast_1d(x), dim, -1)
        lanes = [formula(list(moved[at]), **attrs) for at in np.ndindex(moved.shape[:-1])]
        result = np.moveaxis(array(lanes).reshape((*moved.shape[:-1], attrs.get("n", moved.shape[-1]))), -1, dim)
        return result if x.ndim else result.reshape(())

    return apply


def total(lane: Lane) -> Number:
    return sum(lane, mp.mpf(0))


def mean(lane: Lane) -> Number:
    return total(lane) / len(lane) if lane else mp.nan


def numbers_of(lane: Lane) -> Lane:
    return [x for x in lane if not mp.isnan(x)]


def variance(lane: Lane, correction: float) -> Number:
    centre = mean(lane)
    return divide(total([abs(x - centre) ** 2 for x in lane]), max(len(lane) - correction, 0))


def log_sum_exp(lane: Lane) -> Number:
    peak = greatest([-mp.inf, *map(mp.re, lane)])
    return peak + mp.log(total([mp.exp(x - peak) for x in lane])) if mp.isfinite(peak) else peak


def log_softmax(lane: Lane) -> Lane:
    peak = greatest([-mp.inf, *lane])
    log_total = log_sum_exp([x - peak for x in lane])
    return [x - peak - log_total for x in lane]


def vector_norm(lane: Lane, ord: float) -> Number:
    sizes = [abs(x) for x in lane]
    if math.isinf(ord):
        return greatest([mp.mpf(0), *sizes]) if ord > 0 else least([mp.inf, *sizes])
    if ord == 0:
        return mp.mpf(sum(x != 0 for x in sizes))
    return mp.mpf(0) if ord < 0 and 0 in sizes else total([x**ord for x in sizes]) ** (1 / mp.mpf(ord))


def transform(lane: Lane, n: int, norm: str, sign: int) -> Lane:
    divisor = mp.sqrt(n) if norm == "ortho" else n if (norm == "backward") == (sign > 0) else 1
    roots = [mp.expjpi(mp.mpf(2 * sign * k) / n) for k in range(n)]
    return [mp.mpc(total([x * roots[j * k % n] for j, x in enumerate(lane[:n])])) / divisor for k in range(n)]


def normalised(
    x: Array, weight: Array = 1, bias: Array = 0, *, normalized_shape: list[int], eps: float, centres: bool
) -> Array:
    axes = list(range(x.ndim - len(normalized_shape), x.ndim))
    if centres:
        x = x - reduction(mean)(x, axes, True)
    return each(divide, x, each(mp.sqrt, reduction(mean)(x * x, axes, True) + eps)) * weight + bias


def einsum(*operands: Array, inputs: list[list[int]], output: list[int], **_: Any) -> Array:
    sizes: dict[int, int] = {}
    for labels, operand in zip(inputs, operands, strict=True):
        sizes.update({k: size for k, size in zip(labels, operand.shape, strict=True) if sizes.get(k, 1) == 1})
    full = [np.broadcast_to(x, [sizes[k] for k in labels]) for labels, x in zip(inputs, operands, strict=True)]
    result = zeros(*(sizes[k] for k in output))
    for values in np.ndindex(*sizes.values()):
        at = dict(zip(sizes, values, strict=True))
        factors = (x[tuple(at[k] for k in labels)] for labels, x in zip(inputs, full, strict=True))
        result[tuple(at[k] for k in output)] += math.prod(factors)
    return result


def tensordot(a: Array, b: Array, dims: int, dims_self: list[int] | None, dims_other: list[int] | None) -> Array:
    return np.tensordot(a, b, dims if dims_self is None or dims_other is None else (dims_self, dims_other))


def cross(a: Array, b: Array, dim: int) -> Array:
    return np.roll(a, -1, dim) * np.roll(b, 1, dim) - np.roll(a, 1, dim) * np.roll(b, -1, dim)


def vecdot(a: Array, b: Array, dim: int) -> Array:
    return reduction(total)(np.atleast_1d(each(lambda x, y: mp.conj(x) * y, a, b)), [dim])


def diag_embed(x: Array, offset: int, dim1: int, dim2: int) -> Array:
    places = np.arange(x.shape[-1])
    result = zeros(*x.shape[:-1], *[x.shape[-1] + abs(offset)] * 2)
    result[..., places + max(-offset, 0), places + max(offset, 0)] = x
    return np.moveaxis(result, (-2, -1), (dim1, dim2))


def pad(x: Array, pad: list[int]) -> Array:
    widths = [*[(0, 0)] * (x.ndim - len(pad) // 2), *reversed(list(zip(pad[::2], pad[1::2], strict=True)))]
    return np.pad(x, widths, constant_values=0) if pad else x


def gather(x: Array, index: Array, dim: int) -> Array:
    within = tuple(slice(None if axis == dim else size) for axis, size in enumerate(index.shape))
    return np.take_along_axis(x[within], index.astype(int), dim)


def sliced(x: Array, dim: int, start: int, end: int, step: int) -> Array:
    return np.take(x, np.arange(start, end, step), dim)


def unfold(x: Array, dimension: int, size: int, step: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, size, dimension)
    return np.take(windows, range(0, x.shape[dimension] - size + 1, step), dimension % x.ndim)


OPS: Table = {
    "sum": reduction(total),
    "mean": reduction(mean),
    "prod": reduction(math.prod),
    "nansum": reduction(lambda lane: total(numbers_of(lane))),
    "nanmean": reduction(lambda lane: mean(numbers_of(lane))),
    "amax": reduction(greatest),
    "amin": reduction(least),
    "logsumexp": reduction(log_sum_exp),
    "var": reduction(variance),
    "std": reduction(lambda lane, correction: mp.sqrt(variance(lane, correction))),
    "vector_norm": reduction(vector_norm),
    "cumsum": along(lambda lane: list(itertools.accumulate(lane))),
    "cumprod": along(lambda lane: list(itertools.accumulate(lane, operator.mul))),
    "logcumsumexp": along(lambda lane: list(itertools.accumulate(lane, strict(log_add_exp)))),
    "softmax": along(lambda lane: [mp.exp(x) for x in log_softmax(lane)]),
    "log_softmax": along(log_softmax),
    "fft": along(lambda lane, n, norm: transform(lane, n, norm, -1)),
    "ifft": along(lambda lane, n, norm: transform(lane, n, norm, 1)),
    "layer_norm": lambda *operands, **attrs: normalised(*operands, **attrs, centres=True),
    "rms_norm": lambda *operands, **attrs: normalised(*operands, **attrs, centres=False),
    "vander": lambda x, N: np.stack([np.atleast_1d(x) ** k for k in range(N)], -1),
    "vecdot": vecdot,
    "cross": cross,
    "matmul": np.matmul,
    "multi_dot": lambda *factors: list(itertools.accumulate(factors, np.matmul))[-1],
    "einsum": einsum,
    "tensordot": tensordot,
    "kron": np.kron,
    "trace": lambda x: total(list(x.diagonal())),
}
MOVEMENTS: Table = {
    "reshape": lambda x, shape: x.reshape(shape),
    "contiguous": lambda x: x,
    "stop_gradient": lambda x: x,
    "squeeze": lambda x, dim: x.squeeze(tuple(dim)),
    "unsqueeze": lambda x, dim: np.expand_dims(x, dim),
    "broadcast_to": np.broadcast_to,
    "permute": lambda x, dims: x.transpose(dims),
    "transpose": lambda x, dim0, dim1: x.swapaxes(dim0, dim1) if x.ndim else x,
    "flip": lambda x, dims: np.flip(x, dims),
    "cat": lambda *parts, dim: np.concatenate(parts, dim),
    "stack": lambda *parts, dim: np.stack(parts, dim),
    "slice": sliced,
    "narrow": lambda x, dim, start, length: sliced(x, dim, start, start + length, 1),
    "unfold": unfold,
    "diagonal": lambda x, offset, dim1, dim2: x.diagonal(offset, dim1, dim2),
    "diag_embed": diag_embed,
    "pad": pad,
    "tril": lambda x, diagonal: np.tril(x, diagonal),
    "triu": lambda x, diagonal: np.triu(x, diagonal),
    "gather": gather,
    "index_select": lambda x, index, dim: np.take(x, index.astype(int), dim),
}
