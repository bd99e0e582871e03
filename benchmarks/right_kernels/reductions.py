"""Reductions and scans along the last axis, in the orders in which real kernels add."""

import numpy as np
import torch
import torch.nn.functional as F

from .parts import Tensor, blocks, finite_or_zero, kernel, products_of_others, quotient_or_zero, row_mean, row_sum

LANES = 8


def running_sum(x: Tensor, axis: int = -1) -> Tensor:
    """One term after another in the dtype. PyTorch's own cumsum keeps a wider total."""
    with np.errstate(all="ignore"):
        return torch.from_numpy(np.cumsum(x.numpy(force=True), axis))


def sequential_sum(x: Tensor) -> Tensor:
    return running_sum(F.pad(x, (1, 0)))[..., -1].clone()


def pairwise_sum(x: Tensor) -> Tensor:
    while x.shape[-1] > 1:
        x = F.pad(x, (0, x.shape[-1] % 2))
        x = x[..., 0::2] + x[..., 1::2]
    return x.sum(-1)


def lanewise_sum(x: Tensor) -> Tensor:
    rows = x.shape[-1] // LANES + 1
    padded = F.pad(x, (0, rows * LANES - x.shape[-1])).unflatten(-1, (rows, LANES))
    return pairwise_sum(running_sum(padded, -2)[..., -1, :])


def spread_back(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return g[..., None].expand(x.shape)


def amax_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    is_peak = x == y[..., None]
    return g[..., None] * is_peak / row_sum(is_peak)


def log_sum_exp(x: Tensor) -> Tensor:
    peak = finite_or_zero(x.amax(-1))
    return (x - peak[..., None]).exp().sum(-1).log() + peak


def squared_modulus(x: Tensor) -> Tensor:
    return (x * x.conj()).real


def two_pass_variance(x: Tensor) -> Tensor:
    return squared_modulus(x - row_mean(x)).sum(-1) / (x.shape[-1] - 1)


def welford_variance(x: Tensor) -> Tensor:
    mean, squares = torch.zeros_like(x[..., 0]), torch.zeros_like(x[..., 0])
    for count, term in enumerate(x.unbind(-1), 1):
        step = term - mean
        mean = mean + step / count
        squares = squares + step * (term - mean)
    return squares / (x.shape[-1] - 1)


def merged_variance(x: Tensor) -> Tensor:
    """Welford's update for a block at a time."""
    mean, squares = torch.zeros_like(x[..., :1]), torch.zeros_like(x[..., :1])
    for block in blocks(x.shape[-1]):
        part = x[..., block]
        step, share = row_mean(part) - mean, part.shape[-1] / block.stop
        squares = squares + row_sum((part - row_mean(part)) ** 2) + step * (step * (block.start * share))
        mean = mean + step * share
    return squares[..., 0] / (x.shape[-1] - 1)


def variance_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return 2 * g[..., None] / (x.shape[-1] - 1) * (x - row_mean(x))


def std_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return g[..., None] / (x.shape[-1] - 1) * quotient_or_zero(x - row_mean(x), y[..., None])


def scaled_norm(x: Tensor) -> Tensor:
    sizes = x.abs()
    peak = sizes.amax(-1, keepdim=True)
    scale = torch.where(peak.isinf() | (peak == 0), 1, peak)
    return (scale * row_sum((sizes / scale) ** 2).sqrt())[..., 0]


def doubling_scan(x: Tensor) -> Tensor:
    x, reach = x.clone(), 1
    while reach < x.shape[-1]:
        x = torch.cat([x[..., :reach], x[..., reach:] + x[..., :-reach]], -1)
        reach *= 2
    return x


def from_the_end(g: Tensor, factors: Tensor) -> Tensor:
    """The recurrence r[i] = g[i] + factors[i] r[i + 1]."""
    totals = list(g.unbind(-1))
    for i in reversed(range(len(totals) - 1)):
        totals[i] = totals[i] + factors[..., i] * totals[i + 1]
    return torch.stack(totals, -1)


def cumprod_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return F.pad(y[..., :-1], (1, 0), value=1).conj() * from_the_end(g, x[..., 1:].conj())


def logcumsumexp_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    shift = finite_or_zero(y)
    return (x - shift).exp() * from_the_end(g, (y[..., :-1] - shift[..., 1:]).exp())


sum_sequential = kernel(sequential_sum, spread_back)
sum_pairwise = kernel(pairwise_sum, spread_back)
sum_lanewise = kernel(lanewise_sum, spread_back)
sum_columns = kernel(lambda x: sequential_sum(x.mT), lambda g, x, y: g.expand(x.shape))
sum_all = kernel(lambda x: x.sum(), lambda g, x, y: g.expand(x.shape))
nansum = kernel(lambda x: x.where(~x.isnan(), 0).sum(-1), lambda g, x, y: g[..., None] * ~x.isnan())
mean = kernel(lambda x: lanewise_sum(x) / x.shape[-1], lambda g, x, y: spread_back(g / x.shape[-1], x, y))
prod = kernel(lambda x: x.prod(-1), lambda g, x, y: g[..., None] * products_of_others(x).conj())
amax = kernel(lambda x: x.amax(-1), amax_backward)
logsumexp = kernel(log_sum_exp, lambda g, x, y: g[..., None] * (x - y[..., None]).exp())
var_two_pass = kernel(two_pass_variance, variance_backward)
var_welford = kernel(welford_variance, variance_backward)
var_merged = kernel(merged_variance, variance_backward)
std = kernel(lambda x: two_pass_variance(x).sqrt(), std_backward)
vector_norm = kernel(scaled_norm, lambda g, x, y: g[..., None] * quotient_or_zero(x, y[..., None]))
cumsum_sequential = kernel(running_sum, lambda g, x, y: running_sum(g.flip(-1)).flip(-1))
cumsum_doubling = kernel(doubling_scan, lambda g, x, y: doubling_scan(g.flip(-1)).flip(-1))
cumprod = kernel(lambda x: x.cumprod(-1), cumprod_backward)
logcumsumexp = kernel(lambda x: x.logcumsumexp(-1), logcumsumexp_backward)
