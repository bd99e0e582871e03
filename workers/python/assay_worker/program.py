"""The shapes of the protocol's JSON, and the only way from its data into source code."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

DTYPES = (
    "bool",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "int8",
    "uint8",
    "float8_e4m3fn",
    "float8_e5m2",
)
NON_FINITE = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}


class UnsupportedError(Exception):
    """The library has no public way to do what the program asks."""


class NoDerivativeError(UnsupportedError):
    """There is no rule for the derivative, whatever the values."""


@dataclass(frozen=True)
class Value:
    """A tensor in generated source: the expression that yields it, and its type."""

    code: str
    dtype: str
    shape: tuple[int, ...]

    @staticmethod
    def declared(name: str, declaration: Json) -> "Value":
        dtype, shape = declaration["dtype"], tuple(declaration["shape"])
        if dtype not in DTYPES or not all(type(size) is int for size in shape):
            raise ValueError(f"invalid tensor type: {dtype!r} {shape!r}")
        return Value(name, dtype, shape)

    def __str__(self) -> str:
        return self.code

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_complex(self) -> bool:
        return self.dtype.startswith("complex")

    def reshaped(self, shape: tuple[int, ...]) -> "Value":
        return self if shape == self.shape else Value(f"{self}.reshape({literal(shape)})", self.dtype, shape)


def decode(attribute: Any) -> Any:
    """Turns lists into tuples and the names of non-finite numbers into floats."""
    if isinstance(attribute, list):
        return tuple(decode(item) for item in attribute)
    if isinstance(attribute, str):
        return NON_FINITE.get(attribute, attribute)
    return attribute


def literal(data: object) -> str:
    """Source for plain data. Anything else is rejected, so that a program cannot carry code."""
    if isinstance(data, tuple):
        return tuple_of(literal(item) for item in data)
    if isinstance(data, complex):
        return f"complex({literal(data.real)}, {literal(data.imag)})"
    if isinstance(data, float) and not math.isfinite(data):
        return f"float('{data}')"
    if data is None or type(data) in (bool, int, float, str):
        return repr(data)
    raise ValueError(f"invalid attribute: {data!r}")


def joined(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def tuple_of(items: Iterable[object]) -> str:
    codes = list(items)
    return f"({codes[0]},)" if len(codes) == 1 else f"({joined(codes)})"
