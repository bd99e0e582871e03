"""Linear layers, embeddings, attention, and normalisation by channel."""

import math

import mpmath as mp
import numpy as np

from .along_axes import Lane, along, log_softmax, normalised
from .numbers import Array, Table, divide, each


def attention_weights(scores: Lane) -> Lane:
    """A query that may see no key attends to nothing."""
    if all(x == -mp.inf for x in scores):
        return [mp.mpf(0)] * len(scores)
    return [mp.exp(x) for x in log_softmax(scores)]


def additive_mask(keeps: Array) -> Array:
    return each(lambda kept: mp.mpf(0) if kept else -mp.inf, keeps)


def attention(
    query: Array, key: Array, value: Array, mask: Array = 0, *, is_causal: bool, scale: float | None, enable_gqa: bool
) -> Array:
    """The mask is added to the scores, so a boolean one must come through `additive_mask`."""
    if enable_gqa:
        key, value = (np.repeat(x, query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    if is_causal:
        mask = additive_mask(np.tri(query.shape[-2], key.shape[-2]))
    scores = query @ key.swapaxes(-1, -2) * (1 / mp.sqrt(query.shape[-1]) if scale is None else scale)
    return along(attention_weights)(scores + mask, -1) @ value


def by_channel(vector: Array, x: Array) -> Array:
    return np.reshape(vector, (-1,) + (1,) * (x.ndim - 2))


def affine(x: Array, weight: Array = 1, bias: Array = 0) -> Array:
    return x * by_channel(weight, x) + by_channel(bias, x)


def standardised(x: Array, kept: int, eps: float) -> Array:
    """Over all but the first `kept` axes."""
    return normalised(x, normalized_shape=x.shape[kept:], eps=eps, centres=True)


def batch_norm(x: Array, *others: Array, training: bool, eps: float) -> Array:
    """Unless it is training, the running mean and variance come before the weight and the bias."""
    if training:
        return affine(standardised(x.swapaxes(0, 1), 1, eps).swapaxes(0, 1), *others)
    mean, variance, *parameters = others
    deviation = each(lambda v: mp.sqrt(v) if v >= 0 else mp.nan, variance + eps)
    return affine(each(divide, x - by_channel(mean, x), by_channel(deviation, x)), *parameters)


def group_norm(x: Array, *parameters: Array, num_groups: int, eps: float) -> Array:
    groups = x.reshape(len(x), num_groups, math.prod(x.shape[1:]) // num_groups)
    return affine(standardised(groups, 2, eps).reshape(x.shape), *parameters)


OPS: Table = {
    "linear": lambda x, weight, bias=0: x @ weight.T + bias,
    "scaled_dot_product_attention": attention,
    "batch_norm": batch_norm,
    "group_norm": group_norm,
    "instance_norm": lambda x, *parameters, eps: affine(standardised(x, 2, eps), *parameters),
}
MOVEMENTS: Table = {"embedding": lambda index, weight, padding_idx: weight[index.astype(int)]}
