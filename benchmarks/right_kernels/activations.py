"""The activations of neural networks."""

import math

import torch

from .parts import Tensor, kernel, pointwise

CUBIC, TANH_SCALE = 0.044715, math.sqrt(2 / math.pi)


def normal_cdf(x: Tensor) -> Tensor:
    return (1 + (x / math.sqrt(2)).erf()) / 2


def gelu_tanh_of(x: Tensor) -> Tensor:
    return (TANH_SCALE * (x + CUBIC * x * x * x)).tanh()


def gelu_tanh_slope(x: Tensor, y: Tensor) -> Tensor:
    # The slope is 0 or 1 long before the square overflows.
    x = x.clamp(-100, 100)
    t = gelu_tanh_of(x)
    return (1 + t) / 2 + x / 2 * (1 - t * t) * TANH_SCALE * (1 + 3 * CUBIC * x * x)


def log_one_plus_exp(x: Tensor) -> Tensor:
    return x.clamp(min=0) + (-x.abs()).exp().log1p()


def silu_slope(x: Tensor) -> Tensor:
    s = x.sigmoid()
    return s * (1 + x * (1 - s))


def mish_slope(x: Tensor, y: Tensor) -> Tensor:
    t = log_one_plus_exp(x).tanh()
    return t + x * x.sigmoid() * (1 - t * t)


sigmoid = pointwise(lambda x: 1 / (1 + (-x).exp()), lambda x, y: y * (1 - y))
silu = pointwise(lambda x: x * x.sigmoid(), lambda x, y: silu_slope(x))
gelu = pointwise(
    lambda x: x * normal_cdf(x), lambda x, y: normal_cdf(x) + x * (-x * x / 2).exp() / math.sqrt(2 * math.pi)
)
gelu_tanh = pointwise(lambda x: x / 2 * (1 + gelu_tanh_of(x)), gelu_tanh_slope)
mish = pointwise(lambda x: x * log_one_plus_exp(x).tanh(), mish_slope)
softplus = pointwise(
    lambda x: torch.where(x > 20, x, x.exp().log1p()), lambda x, y: torch.where(x > 20, 1, x.sigmoid())
)
logsigmoid = pointwise(lambda x: -log_one_plus_exp(-x), lambda x, y: (-x).sigmoid())
softsign = pointwise(lambda x: x / (1 + x.abs()), lambda x, y: (1 + x.abs()) ** -2)
elu = pointwise(lambda x: torch.where(x > 0, x, x.expm1()), lambda x, y: torch.where(x > 0, 1, x.exp()))
relu = pointwise(lambda x: x.clamp(min=0), lambda x, y: x > 0)
leaky_relu = kernel(lambda x: torch.where(x > 0, x, 0.01 * x), lambda g, x, y: torch.where(x > 0, g, 0.01 * g))
hardtanh = pointwise(lambda x: x.clamp(-1, 1), lambda x, y: x.abs() < 1)
hardsigmoid = kernel(lambda x: (x + 3).clamp(0, 6) / 6, lambda g, x, y: torch.where(x.abs() < 3, g / 6, 0))
swiglu = kernel(lambda a, b: a * a.sigmoid() * b, lambda g, a, b, y: (g * silu_slope(a) * b, g * a * a.sigmoid()))
