"""Elementary and special functions, and arithmetic."""

import math

import torch

from .parts import Tensor, kernel, pointwise, quotient_or_zero

LOG_2, LOG_10, ROOT_PI = math.log(2), math.log(10), math.sqrt(math.pi)

exp = pointwise(torch.exp, lambda x, y: y)
exp2 = pointwise(torch.exp2, lambda x, y: y * LOG_2)
expm1 = pointwise(torch.expm1, lambda x, y: y + 1)
log = kernel(lambda x: x.log(), lambda g, x, y: g / x.conj())
log2 = kernel(lambda x: x.log2(), lambda g, x, y: g / LOG_2 / x)
log10 = kernel(lambda x: x.log10(), lambda g, x, y: g / LOG_10 / x)
log1p = kernel(lambda x: x.log1p(), lambda g, x, y: g / (1 + x))
sqrt = kernel(lambda x: x.sqrt(), lambda g, x, y: g / (2 * y.conj()))
rsqrt = kernel(lambda x: x.rsqrt(), lambda g, x, y: -0.5 * g * y * y * y)
reciprocal = kernel(lambda x: 1 / x, lambda g, x, y: -g * y.conj() * y.conj())
square = kernel(lambda x: x * x, lambda g, x, y: 2 * g * x.conj())
neg = kernel(lambda x: -x, lambda g, x, y: -g)
absolute = kernel(lambda x: x.abs(), lambda g, x, y: g * x.sgn())
floor = pointwise(torch.floor, lambda x, y: torch.zeros_like(x))

sin = pointwise(torch.sin, lambda x, y: x.cos())
cos = pointwise(torch.cos, lambda x, y: -x.sin())
tan = pointwise(torch.tan, lambda x, y: 1 + y * y)
asin = pointwise(torch.asin, lambda x, y: (1 - x * x).rsqrt())
acos = pointwise(torch.acos, lambda x, y: -(1 - x * x).rsqrt())
atan = pointwise(torch.atan, lambda x, y: 1 / (1 + x * x))
sinh = pointwise(torch.sinh, lambda x, y: x.cosh())
cosh = pointwise(torch.cosh, lambda x, y: x.sinh())
tanh = pointwise(torch.tanh, lambda x, y: 1 - y * y)
asinh = pointwise(torch.asinh, lambda x, y: 1 / x.hypot(torch.ones_like(x)))
acosh = pointwise(torch.acosh, lambda x, y: (x - 1).rsqrt() * (x + 1).rsqrt())
atanh = pointwise(torch.atanh, lambda x, y: 1 / (1 - x * x))

erf = pointwise(torch.erf, lambda x, y: 2 / ROOT_PI * (-x * x).exp())
erfc = pointwise(torch.erfc, lambda x, y: -2 / ROOT_PI * (-x * x).exp())
erfinv = pointwise(torch.erfinv, lambda x, y: ROOT_PI / 2 * (y * y).exp())
logit = kernel(lambda x: (x / (1 - x)).log(), lambda g, x, y: g / (x * (1 - x)))


def power_backward(g: Tensor, a: Tensor, b: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    return torch.where(b == 0, 0, g * b * a ** (b - 1)), torch.where((a == 0) & (b >= 0), 0, g * y * a.log())


def maximum_backward(g: Tensor, a: Tensor, b: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    share = torch.where(a == b, g / 2, g)
    return torch.where(a >= b, share, 0), torch.where(b >= a, share, 0)


def atan2_backward(g: Tensor, a: Tensor, b: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    radius = a.hypot(b)
    return quotient_or_zero(g * (b / radius), radius), quotient_or_zero(-g * (a / radius), radius)


add = kernel(lambda a, b: a + b, lambda g, a, b, y: (g, g))
sub = kernel(lambda a, b: a - b, lambda g, a, b, y: (g, -g))
mul = kernel(lambda a, b: a * b, lambda g, a, b, y: (g * b.conj(), g * a.conj()))
div = kernel(lambda a, b: a / b, lambda g, a, b, y: (g / b.conj(), -g * (a / b / b).conj()))
power = kernel(lambda a, b: a**b, power_backward)
maximum = kernel(lambda a, b: a.maximum(b), maximum_backward)
hypot = kernel(lambda a, b: a.hypot(b), lambda g, a, b, y: (g * quotient_or_zero(a, y), g * quotient_or_zero(b, y)))
atan2 = kernel(lambda a, b: a.atan2(b), atan2_backward)
logaddexp = kernel(lambda a, b: a.logaddexp(b), lambda g, a, b, y: (g * (a - b).sigmoid(), g * (b - a).sigmoid()))
where = kernel(lambda mask, a, b: a.where(mask, b), lambda g, mask, a, b, y: (None, g * mask, g * ~mask))
