"""mpmath's numbers in NumPy's arrays, with the signed zeros and the divisions by zero that IEEE 754 has."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np

Array = Any
Number = Any
Table = dict[str, Callable[..., Any]]


class NoTruthError(Exception):
    """The program has no defined answer at this input."""


class UncheckedError(Exception):
    """This check cannot tell."""


@dataclass(frozen=True)
class Format:
    # The largest relative error of one rounding.
    roundoff: float
    smallest_normal: float
    largest: float


NOT_IN_NUMPY = {
    "bfloat16": Format(2.0**-8, 2.0**-126, (2 - 2.0**-7) * 2.0**127),
    "float8_e4m3fn": Format(2.0**-4, 2.0**-6, 448),
    "float8_e5m2": Format(2.0**-3, 2.0**-14, 57344),
}


def format_of(dtype: str) -> Format:
    if dtype in NOT_IN_NUMPY:
        return NOT_IN_NUMPY[dtype]
    limits = np.finfo(dtype)
    return Format(float(limits.eps) / 2, float(limits.smallest_normal), float(limits.max))


class NegativeZero(mp.mpf):  # type: ignore[misc]
    """Arithmetic on it gives ordinary numbers."""


class Tied(mp.mpf):  # type: ignore[misc]
    """The position of one of several equal elements, for which a library may give another's."""


class OnAxis(mp.mpc):  # type: ignore[misc]
    """A complex input with a part that is zero. The signs say on which side of a branch cut it lies."""

    signs = (1.0, 1.0)


def on_axis(z: Number, signs: tuple[float, float]) -> Number:
    marked = OnAxis(z.real, z.imag)
    marked.signs = signs
    return marked


def number(written: Any) -> Number:
    """From a Python number, or from an element of a case file."""
    if isinstance(written, list):
        written = complex(*map(float, written))
    if isinstance(written, complex):
        signs = math.copysign(1, written.real), math.copysign(1, written.imag)
        return mp.mpc(written) if written.real and written.imag else on_axis(mp.mpc(written), signs)
    value = float(written)
    return NegativeZero(0) if value == 0 and math.copysign(1, value) < 0 else mp.mpf(value)


def array(elements: Any) -> Array:
    return np.array(elements.tolist() if isinstance(elements, mp.matrix) else elements, object)


def tensor(written: dict[str, Any]) -> Array:
    exact = written["dtype"] in ("float64", "complex128") or not is_floating(written["dtype"])
    data = written["data"] if exact else [rounded(each, written["dtype"]) for each in written["data"]]
    return array([number(each) for each in data]).reshape(written["shape"])


def rounded(written: Any, dtype: str) -> Any:
    if isinstance(written, list):
        return [rounded(part, "float32") for part in written]
    if dtype not in NOT_IN_NUMPY:
        return float(np.dtype(dtype).type(float(written)).real)
    with mp.workprec(round(-math.log2(format_of(dtype).roundoff))):
        return float(mp.mpf(float(written))) if float(written) else float(written)


def each(formula: Callable[..., Number], *operands: Array) -> Array:
    broadcast = np.broadcast(*map(array, operands))
    return array([formula(*elements) for elements in broadcast]).reshape(broadcast.shape)


def zeros(*shape: int) -> Array:
    return np.full(shape, mp.mpf(0), object)


def is_floating(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def is_complex(x: Number) -> bool:
    return isinstance(x, mp.mpc)


def sign_bit(x: Number) -> int:
    return -1 if x < 0 or isinstance(x, NegativeZero) else 1


def divide(a: Number, b: Number) -> Number:
    if b != 0:
        return a / b
    if is_complex(a) or is_complex(b):
        raise NoTruthError("a complex number is divided by zero")
    return a * sign_bit(b) * mp.inf


def greatest(values: Any) -> Number:
    """NaN wins."""
    values = list(values)
    return mp.nan if any(map(mp.isnan, values)) else max(values)


def least(values: Any) -> Number:
    return -greatest(-x for x in values)


def largest_size(*arrays: Array) -> Number:
    """Of the finite elements."""
    return max((abs(x) for a in arrays for x in a.flat if mp.isfinite(x)), default=mp.mpf(0))
