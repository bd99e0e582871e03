"""The losses, from the formulas in PyTorch's documentation."""

from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

from .along_axes import along, log_softmax, mean, total
from .elementwise import log_add_exp, strict
from .numbers import Array, Number, Table, divide, each, greatest, zeros


def pointwise(formula: Callable[..., Number]) -> Callable[..., Array]:
    def apply(x: Array, *others: Array, reduction: str, **attrs: Any) -> Array:
        losses = each(lambda *elements: strict(formula)(*elements, **attrs), x, *others)
        if reduction == "batchmean":
            return divide(total(list(losses.flat)), len(np.atleast_1d(x)))
        return losses if reduction == "none" else (mean if reduction == "mean" else total)(list(losses.flat))

    return apply


def huber(x: Number, y: Number, delta: float) -> Number:
    return (x - y) ** 2 / 2 if abs(x - y) < delta else delta * (abs(x - y) - delta / 2)


def kl_div(x: Number, y: Number, log_target: bool) -> Number:
    return mp.exp(y) * (y - x) if log_target else y * ((mp.log(y) if y else 0) - x)


def binary_cross_entropy(x: Number, y: Number, weight: Number = 1) -> Number:
    """The logarithms stop at −100."""
    if not 0 <= x <= 1:
        return mp.nan
    return -weight * (y * greatest([mp.log(x), -100]) + (1 - y) * greatest([mp.log1p(-x), -100]))


def with_logits(x: Number, y: Number, weight: Number = 1, pos_weight: Number = 1) -> Number:
    return weight * (pos_weight * y * log_add_exp(mp.mpf(0), -x) + (1 - y) * log_add_exp(mp.mpf(0), x))


def class_axis(x: Array) -> int:
    return 1 if x.ndim > 1 else 0


def nll_loss(
    x: Array, target: Array, weight: Array = 1, *, ignore_index: int, reduction: str, label_smoothing: float = 0
) -> Array:
    """The mean is weighted by the targets' classes alone, even where the labels are smoothed."""
    rows = np.moveaxis(x, class_axis(x), -1)
    weight = np.broadcast_to(weight, rows.shape[-1])
    losses, weights = zeros(*target.shape), []
    for at in np.ndindex(target.shape):
        if (label := int(target[at])) != ignore_index:
            terms = -weight * rows[at]
            losses[at] = terms[label]
            if label_smoothing:
                losses[at] = (1 - mp.mpf(label_smoothing)) * terms[label] + label_smoothing * mean(list(terms))
            weights.append(weight[label])
    if reduction == "none":
        return losses
    return divide(total(list(losses.flat)), total(weights) if reduction == "mean" else 1)


# Their operands after the target are weights.
WEIGHTED: Table = {
    "binary_cross_entropy": pointwise(binary_cross_entropy),
    "binary_cross_entropy_with_logits": pointwise(with_logits),
    "nll_loss": nll_loss,
    "cross_entropy": lambda x, *others, **attrs: nll_loss(along(log_softmax)(x, class_axis(x)), *others, **attrs),
}
OPS: Table = {
    **WEIGHTED,
    "l1_loss": pointwise(lambda x, y: abs(x - y)),
    "mse_loss": pointwise(lambda x, y: (x - y) ** 2),
    "huber_loss": pointwise(huber),
    "smooth_l1_loss": pointwise(lambda x, y, beta: huber(x, y, beta) / beta if beta else abs(x - y)),
    "kl_div": pointwise(kl_div),
}
