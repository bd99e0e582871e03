"""The elementwise ops, from the formulas in PyTorch's documentation."""

from collections.abc import Callable
from typing import Any

import mpmath as mp

from .numbers import (
    Array,
    NoTruthError,
    Number,
    Table,
    divide,
    each,
    greatest,
    is_complex,
    least,
    number,
    sign_bit,
)

Formula = Callable[..., Number]
SELU_ALPHA, SELU_SCALE = "1.6732632423543772848170429916717", "1.0507009873554804934193349852946"


def beside_cut(z: Number) -> Number:
    """Moves a number on an axis to the side that the sign of its zero names."""
    if not is_complex(z) or z == 0:
        return z
    dust, signs = mp.ldexp(abs(z), -mp.mp.prec // 2), getattr(z, "signs", (1, 1))
    return mp.mpc(z.real or signs[0] * dust, z.imag or signs[1] * dust)


def with_cut(formula: Formula) -> Formula:
    """The value on the axis itself, unless that of the named side differs."""

    def apply(z: Number, *others: Number) -> Number:
        on = formula(z, *others)
        if not is_complex(z) or (z.real and z.imag) or not mp.isfinite(on):
            return on
        beside = formula(beside_cut(z), *others)
        return beside if abs(beside - on) > 2**-30 * abs(on) > 0 else on

    return apply


log = with_cut(mp.log)


def trunc(x: Number) -> Number:
    return mp.floor(x) if x >= 0 else mp.ceil(x)


def clamp(x: Number, low: Number = None, high: Number = None, min: Number = None, max: Number = None) -> Number:
    low = next(each for each in (low, min, -mp.inf) if each is not None)
    high = next(each for each in (high, max, mp.inf) if each is not None)
    return least([greatest([x, mp.mpf(low)]), mp.mpf(high)])


def sigmoid(x: Number) -> Number:
    # So far out no dtype sees the tail, and mpmath takes seconds for it.
    return mp.mpf(x > 0) if not is_complex(x) and abs(x) > 2**20 else 1 / (1 + mp.exp(-x))


def log_add_exp(a: Number, b: Number) -> Number:
    small, large = sorted((a, b), key=mp.re)
    return large if mp.isinf(large.real) else large + mp.log1p(mp.exp(small - large))


def softplus(x: Number, beta: float = 1, threshold: float = mp.inf) -> Number:
    return x if beta * x > threshold else mp.log1p(mp.exp(beta * x)) / beta


def erfcx(x: Number) -> Number:
    if x < 2**20:
        return mp.exp(x * x) * erfc(x)
    total, term, k = mp.mpf(0), mp.mpf(1), 1
    while abs(term) > mp.eps:
        total, term, k = total + term, -term * k / (2 * x * x), k + 2
    return total / (x * mp.sqrt(mp.pi))


def erfc(x: Number) -> Number:
    """mpmath's own overflows a Python float far out in the tails."""
    if abs(x) < 2**20:
        return mp.erfc(x)
    return mp.exp(-x * x) * erfcx(x) if x > 0 else 2 - erfc(-x)


def ndtr(x: Number) -> Number:
    return erfc(-x / mp.sqrt(2)) / 2


def ndtri(p: Number) -> Number:
    """By Newton's method on the logarithm, which is concave."""
    if not 0 < p < 1:
        return {0: -mp.inf, 1: mp.inf}.get(p, mp.nan)
    if p >= 0.5:
        return mp.mpf(0) if p == 0.5 else -ndtri(1 - p)
    x, step = -mp.sqrt(-2 * mp.log(2 * p)), mp.inf
    while abs(step) > mp.sqrt(mp.eps) / 2**20:
        below = ndtr(x)
        step = mp.log(below / p) * below / mp.npdf(x)
        x -= step
    return x


def gelu(x: Number, approximate: str) -> Number:
    if approximate == "none":
        return x * ndtr(x)
    return x * sigmoid(2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


def is_pole(x: Number) -> bool:
    return bool(x <= 0 and mp.isint(x))


def lgamma(x: Number) -> Number:
    return mp.inf if is_pole(x) or mp.isinf(x) else mp.re(mp.loggamma(x))


def polygamma(x: Number, n: int) -> Number:
    if is_pole(x):
        return mp.inf if n % 2 else -sign_bit(x) * mp.inf if x == 0 else mp.nan
    if x > 0:
        return mp.psi(n, x)
    # The reflection formula. Each derivative of the cotangent is a polynomial in it, with the constant term first.
    powers = [0, 1]
    for _ in range(n):
        slope = [k * c for k, c in enumerate(powers)][1:]
        powers = [-a - b for a, b in zip([*slope, 0, 0], [0, 0, *slope], strict=True)]
    cotangent = mp.cospi(x) / mp.sinpi(x)
    return (-1) ** n * mp.psi(n, 1 - x) - mp.pi ** (n + 1) * sum(c * cotangent**k for k, c in enumerate(powers))


def logit(x: Number, eps: float | None) -> Number:
    p = x if eps is None else clamp(x, eps, 1 - mp.mpf(eps))
    return mp.log(divide(p, 1 - p))


def power(a: Number, b: Number) -> Number:
    if b == 0 or a == 1:
        return mp.mpc(1) if is_complex(a) or is_complex(b) else mp.mpf(1)
    if mp.isnan(a) or mp.isnan(b):
        return mp.nan
    if is_complex(a):
        if a == 0 and b.real <= 0:
            raise NoTruthError("a complex zero is raised to a power that is not positive")
        return a * 0 if a == 0 else mp.exp(b * log(a))
    if mp.isinf(b):
        return mp.mpf(1) if a == -1 else mp.inf if (abs(a) > 1) == (b > 0) else mp.mpf(0)
    sign = sign_bit(a) if mp.isint(b) and not mp.isint(b / 2) else 1
    if a == 0 or mp.isinf(a):
        return sign * mp.inf if (a == 0) == (b < 0) else mp.mpf(0)
    return mp.nan if a < 0 and not mp.isint(b) else sign * mp.exp(b * mp.log(abs(a)))


def fmod(a: Number, b: Number) -> Number:
    if b == 0 or mp.isinf(a):
        return mp.nan
    return a if mp.isinf(b) else sign_bit(a) * (abs(a) % abs(b))


def remainder(a: Number, b: Number) -> Number:
    rest = fmod(a, b)
    return rest + b if rest * b < 0 else rest


def atan2(y: Number, x: Number) -> Number:
    if mp.isinf(x) and mp.isinf(y):
        y, x = mp.sign(y), mp.sign(x)
    return mp.atan2(y, x) if y != 0 else sign_bit(y) * mp.pi * (sign_bit(x) < 0)


def nan_to_num(x: Number, nan: float, posinf: float, neginf: float) -> Number:
    return x if mp.isfinite(x) else mp.mpf(nan if mp.isnan(x) else posinf if x > 0 else neginf)


def convert(x: Number, dtype: str) -> Number:
    if "complex" in dtype:
        return x if is_complex(x) else mp.mpc(x)
    return mp.mpf(x != 0) if dtype == "bool" else trunc(x) if "int" in dtype else x


def exponent_of(x: Number) -> int:
    return int(mp.frexp(x)[1]) if mp.isfinite(x) else 0


# Each gives NaN for a NaN.
FORMULAS: Table = {
    **{name: getattr(mp, name) for name in ("exp", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf")},
    **{name: with_cut(getattr(mp, name)) for name in ("log1p", "sqrt", "asin", "acos", "atan")},
    **{name: with_cut(getattr(mp, name)) for name in ("asinh", "acosh", "atanh")},
    "exp2": lambda x: mp.exp(x * mp.ln2),
    "log": log,
    "log2": lambda x: log(x) / mp.ln2,
    "log10": lambda x: log(x) / mp.ln10,
    "rsqrt": lambda x: divide(1, with_cut(mp.sqrt)(x) if x else x),
    "logaddexp": log_add_exp,
    "xlogy": lambda x, y: x * mp.log(y) if x else x,
    "xlog1py": lambda x, y: x * mp.log1p(y) if x else x,
    "sinc": mp.sincpi,
    "atan2": atan2,
    "add": lambda a, b, alpha: a + alpha * b,
    "sub": lambda a, b, alpha: a - alpha * b,
    "rsub": lambda a, b, alpha: b - alpha * a,
    "mul": lambda a, b: a * b,
    "div": divide,
    "ldexp": lambda a, b: a * mp.exp(b * mp.ln2),
    "remainder": remainder,
    "fmod": fmod,
    "neg": lambda x: -x,
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "reciprocal": lambda x: divide(1, x),
    "deg2rad": mp.radians,
    "rad2deg": mp.degrees,
    "abs": abs,
    "angle": with_cut(mp.arg),
    "conj": mp.conj,
    "conj_physical": mp.conj,
    "sgn": mp.sign,
    "sign": mp.sign,
    "erfc": erfc,
    "erfcx": erfcx,
    "erfinv": lambda x: ndtri((1 + x) / 2) / mp.sqrt(2),
    "ndtr": ndtr,
    "log_ndtr": lambda x: mp.log1p(-ndtr(-x)) if x > 0 else mp.log(ndtr(x)),
    "ndtri": ndtri,
    "entr": lambda x: -mp.inf if x < 0 else -x * mp.log(x) if x else x,
    "logit": logit,
    "lgamma": lgamma,
    "digamma": lambda x: polygamma(x, 0),
    "polygamma": polygamma,
    "mvlgamma": lambda x, p: p * (p - 1) * mp.log(mp.pi) / 4 + sum(lgamma(x - k / 2) for k in range(p)),
    "i0": lambda x: mp.inf if mp.isinf(x) else mp.besseli(0, abs(x)),
    "i1": lambda x: x if mp.isinf(x) else mp.sign(x) * mp.besseli(1, abs(x)),
    "i0e": lambda x: 0 if mp.isinf(x) else mp.besseli(0, abs(x)) * mp.exp(-abs(x)),
    "i1e": lambda x: 0 if mp.isinf(x) else mp.sign(x) * mp.besseli(1, abs(x)) * mp.exp(-abs(x)),
    "sigmoid": sigmoid,
    "logsigmoid": lambda x: -softplus(-x),
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * mp.tanh(softplus(x)),
    "softplus": softplus,
    "gelu": gelu,
    "softsign": lambda x: x / (1 + abs(x)),
    "tanhshrink": lambda x: x - mp.tanh(x),
    "elu": lambda x, alpha: x if x > 0 else alpha * mp.expm1(x),
    "celu": lambda x, alpha: x if x > 0 else alpha * mp.expm1(x / alpha),
    "selu": lambda x: mp.mpf(SELU_SCALE) * (x if x > 0 else mp.mpf(SELU_ALPHA) * mp.expm1(x)),
    "relu": lambda x: clamp(x, 0),
    "relu6": lambda x: clamp(x, 0, 6),
    "leaky_relu": lambda x, negative_slope: x if x > 0 else negative_slope * x,
    "rrelu": lambda x, lower, upper: x if x > 0 else (x * lower + x * upper) / 2,
    "hardsigmoid": lambda x: clamp(x / 6 + 0.5, 0, 1),
    "hardswish": lambda x: 0 if x <= -3 else x if x >= 3 else x * (x + 3) / 6,
    "hardtanh": lambda x, min_val, max_val: clamp(x, min_val, max_val),
    "hardshrink": lambda x, lambd: x if abs(x) > lambd else 0,
    "softshrink": lambda x, lambd: mp.sign(x) * max(abs(x) - lambd, 0),
    "threshold": lambda x, threshold, value: x if x > threshold else value,
    "maximum": max,
    "minimum": min,
    "clamp_min": max,
    "clamp_max": min,
    "clamp": clamp,
    "ceil": mp.ceil,
    "floor": mp.floor,
    "trunc": trunc,
    "frac": lambda x: x - trunc(x),
    "round": lambda x, decimals: mp.nint(x * mp.mpf(10) ** decimals) / mp.mpf(10) ** decimals,
}
# Each has a rule of its own for a NaN.
NAN_AWARE: Table = {
    "pow": power,
    "float_power": power,
    "hypot": lambda a, b: mp.inf if mp.isinf(a) or mp.isinf(b) else mp.sqrt(a * a + b * b),
    "copysign": lambda a, b: abs(a) * sign_bit(b),
    "to": convert,
    "real": mp.re,
    "imag": mp.im,
    "complex": mp.mpc,
    "polar": lambda size, angle: mp.mpc(size * mp.cos(angle), size * mp.sin(angle)),
    "fmax": lambda a, b: b if mp.isnan(a) or b > a else a,
    "fmin": lambda a, b: b if mp.isnan(a) or b < a else a,
    "where": lambda mask, a, b: a if mask else b,
    "nan_to_num": nan_to_num,
    "fill": lambda x, value: mp.mpc(value) if is_complex(x) else value,
}
PREDICATES: Table = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
    "logical_not": lambda a: not a,
    "logical_and": lambda a, b: bool(a and b),
    "logical_or": lambda a, b: bool(a or b),
}


def strict(formula: Formula) -> Formula:
    """mpmath leaves the real line where a real function has NaN."""

    def apply(*operands: Number, **attrs: Any) -> Number:
        if any(map(mp.isnan, operands)):
            return mp.nan
        result = formula(*operands, **attrs)
        return mp.nan if is_complex(result) and not any(map(is_complex, operands)) else result

    return apply


def on_arrays(formula: Formula) -> Callable[..., Array]:
    def element(result: Any) -> Number:
        return number(result) if isinstance(result, int | float) else result

    return lambda *operands, **attrs: each(lambda *x: element(formula(*x, **attrs)), *operands)


def prelu(x: Array, weight: Array) -> Array:
    by_channel = weight.reshape((-1,) + (1,) * (x.ndim - 2) if x.ndim > 1 else ())
    return each(lambda a, slope: a if a > 0 else slope * a, x, by_channel)


OPS: Table = {
    **{name: on_arrays(strict(formula)) for name, formula in FORMULAS.items()},
    **{name: on_arrays(formula) for name, formula in (NAN_AWARE | PREDICATES).items()},
    "prelu": prelu,
    "frexp": lambda x: (each(lambda a: mp.ldexp(a, -exponent_of(a)), x), on_arrays(exponent_of)(x)),
}
