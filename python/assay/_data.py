"""Numbers, arrays and random inputs, as a case file writes them."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._core import TraceError

Json = dict[str, Any]
SCALARS = (bool, int, float, complex, np.bool_, np.number)
# A case file's numbers are read as float64, in which 2**53 may be a larger integer that was rounded.
LARGEST_INTEGER = 2**53 - 1
KINDS = ("bool", "int", "float", "complex")


def kind_of(dtype: str) -> int:
    """The position in KINDS. Each kind holds the values of those before it."""
    return next(at for at, kind in enumerate(KINDS) if kind in dtype)


def is_floating(dtype: str) -> bool:
    """Whether ops compute in it. 8-bit floats are only stored."""
    return kind_of(dtype) >= kind_of("float") and not dtype.startswith("float8")


def dtype_name(dtype: Any) -> str:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return _core.promote(name, name)


def scalar_dtype(scalar: Any, others: Iterable[str]) -> str:
    """As in PyTorch, a number takes the dtype of the tensors beside it unless it is of a higher kind."""
    common = "bool"
    for other in others:
        common = _core.promote(common, other)
    kind = "int" if isinstance(scalar, int) and not isinstance(scalar, bool) else np.asarray(scalar).dtype.name
    if kind_of(kind) <= kind_of(common):
        return common
    if "float" in common:
        return _core.promote(common, "complex64")
    return ("bool", "int64", "float64", "complex128")[kind_of(kind)]


def number_json(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def _element_json(number: float) -> float | str:
    """A stored workload may hold many zeros, and an integer is a third as long."""
    return 0 if str(number) == "0.0" else number_json(number)


def tensor_json(elements: Any, dtype: Any = None) -> Json:
    if isinstance(elements, np.ma.MaskedArray):
        raise TraceError("a tensor cannot hold a masked array; fill it first")
    array = np.asarray(elements)
    if array.dtype.kind not in "biufc":
        raise TraceError(f"expected numbers, found {elements!r:.60}")
    name = dtype_name(array.dtype if dtype is None else dtype)
    if kind_of(array.dtype.name) > kind_of(name):
        raise TraceError(f"{name} cannot hold {array.dtype.name} values")
    flat = array.ravel()
    data: list[Any]
    if "complex" in name:
        data = [[_element_json(each.real), _element_json(each.imag)] for each in flat.astype(complex).tolist()]
    elif "float" in name:
        data = [_element_json(each) for each in flat.astype(float).tolist()]
    else:
        data = flat.tolist() if name == "bool" else list(map(int, flat))
        if any(abs(each) > LARGEST_INTEGER for each in data):
            raise TraceError("a case cannot hold an integer beyond 2**53 - 1")
    return {"dtype": name, "shape": list(array.shape), "data": data}


@dataclass(frozen=True)
class Random:
    """An input that assay draws from the seed of the run. Made by `normal` and `uniform`."""

    dtype: str
    shape: tuple[int, ...]
    distribution: str
    parameters: dict[str, float]

    def __post_init__(self) -> None:
        if not is_floating(self.dtype):
            raise TraceError(f"only floating inputs can be drawn, not {self.dtype}; pass an array")
        if not all(map(math.isfinite, self.parameters.values())):
            raise TraceError(f"{self.distribution}: {' and '.join(self.parameters)} must be finite")
        _core.Builder(_core.Program(), [(self.dtype, self.shape)])  # Validates the shape.

    def json(self) -> Json:
        recipe = {"distribution": self.distribution, **self.parameters}
        return {"dtype": self.dtype, "shape": list(self.shape), "random": recipe}

    def drawn(self, seed: int) -> Any:
        """Its elements in 64 bits, for a function that must see them to choose its path."""
        random, given = np.random.default_rng(seed), self.parameters

        def part() -> Any:
            if self.distribution == "normal":
                return random.normal(0, given["deviation"], self.shape)
            return random.uniform(given["low"], given["high"], self.shape)

        return np.asarray(part() + 1j * part() if "complex" in self.dtype else part())


def _shape(shape: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def normal(shape: SupportsIndex | Iterable[SupportsIndex], dtype: Any = "float64", *, deviation: float = 1) -> Random:
    """A normally distributed input. The real and imaginary parts each have this deviation."""
    return Random(dtype_name(dtype), _shape(shape), "normal", {"deviation": float(deviation)})


def uniform(
    shape: SupportsIndex | Iterable[SupportsIndex], dtype: Any = "float64", *, low: float = 0, high: float = 1
) -> Random:
    """A uniformly distributed input. The real and imaginary parts each lie between `low` and `high`."""
    if low > high:
        raise TraceError(f"uniform: low is {low}, above high, {high}")
    return Random(dtype_name(dtype), _shape(shape), "uniform", {"low": float(low), "high": float(high)})
