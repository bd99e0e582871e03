"""The stand-in for a tensor that a traced function computes with."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._arguments import attributes_json, sort_arguments
from ._core import TraceError
from ._data import SCALARS, Random, scalar_dtype, tensor_json
from ._einsum_paths import path_in_pairs
from ._graph import Value, current_scope
from ._indexing import subscript_calls


class ForeignUseError(TraceError):
    """A use of a tensor that only NumPy's arrays allow."""


def is_tensor(value: Any) -> bool:
    return isinstance(value, Tensor | np.ndarray | Random)


def constant(elements: Any, dtype: Any = None) -> "Tensor":
    """A tensor that is part of the program, from an array, a number or nested lists."""
    return Tensor(current_scope().add("constant", [], tensor_json(elements, dtype))[0])


def as_tensor(value: Any) -> "Tensor":
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Random):
        raise TraceError("a random tensor is an input: pass it to assay.workload or assay.trace as an argument")
    if not isinstance(value, (np.ndarray, *SCALARS)):
        raise TraceError(f"expected a tensor, an array or a number, found {value!r:.60}")
    return constant(value)


def _applied(entry: _core.Op, /, *arguments: Any, **keywords: Any) -> Any:
    given, attrs = sort_arguments(entry, arguments, keywords, is_tensor)
    tensors = {at: as_tensor(each) for at, each in enumerate(given) if not isinstance(each, SCALARS)}
    dtypes = [tensor.dtype for at, tensor in tensors.items() if at not in entry.auxiliary]
    for at, each in enumerate(given):
        if at not in tensors:
            number = tensor_json(each, scalar_dtype(each, [] if at in entry.auxiliary else dtypes))
            tensors[at] = Tensor(current_scope().add("constant", [], number | {"number": True})[0])
    operands = [tensors[at].value for at in range(len(given))]
    if entry.name == "einsum" and "path" in attrs:
        attrs["path"] = path_in_pairs(attrs, [each.shape for each in operands])
    results = current_scope().add(entry.name, operands, attributes_json(entry, attrs))
    return Tensor(results[0]) if len(results) == 1 else tuple(map(Tensor, results))


def op(name: str) -> Callable[..., Any]:
    """The op of that name as a function, which returns a tensor or a tuple of them."""
    return functools.partial(_applied, _core.op_named(name))


def _operator(name: str, *, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def method(self: "Tensor", other: Any) -> "Tensor":
        if not is_tensor(other) and not isinstance(other, SCALARS):
            return NotImplemented  # type: ignore[no-any-return]
        result: Tensor = op(name)(other, self) if reflected else op(name)(self, other)
        return result

    return method


def _unary(name: str) -> Callable[["Tensor"], "Tensor"]:
    return lambda self: op(name)(self)


class Tensor:
    """Has a dtype and a shape, but no values. Every op is a method."""

    # Makes `array * tensor` ask the tensor. `__array_ufunc__ = None` would too, but `np.exp` then gives NumPy's error.
    __array_priority__ = 1

    def __init__(self, value: Value) -> None:
        self.value = value
        value.scope.held[id(self)] = self

    @property
    def dtype(self) -> str:
        return self.value.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def real(self) -> "Tensor":
        return _unary("real")(self)

    @property
    def imag(self) -> "Tensor":
        return _unary("imag")(self)

    @property
    def T(self) -> "Tensor":
        return self.permute(range(self.ndim)[::-1]) if self.ndim > 1 else self

    @property
    def mT(self) -> "Tensor":
        if self.ndim < 2:
            raise TraceError(f"a transpose needs a matrix or a batch of them, not shape {list(self.shape)}")
        result: Tensor = self.permute(*range(self.ndim - 2), -1, -2)
        return result

    @property
    def mH(self) -> "Tensor":
        return self.mT.conj() if "complex" in self.dtype else self.mT

    def numel(self) -> int:
        return math.prod(self.shape)

    def where(self, condition: Any, other: Any) -> "Tensor":
        result: Tensor = op("where")(condition, self, other)
        return result

    def transpose(self, *axes: Any, **keywords: Any) -> "Tensor":
        if not keywords and len(axes) != 2:
            raise ForeignUseError("transpose swaps two axes; x.permute reorders them all, and x.T reverses them")
        result: Tensor = op("transpose")(self, *axes, **keywords)
        return result

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _core.op_names():
            known = [each for each in dir(self) if each[0] != "_"]
            raise AttributeError(_core.unknown_name("method", name, known), name=name)
        return functools.partial(op(name), self)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_core.op_names()]

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}{list(self.shape)})"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return iter([self[at] for at in range(len(self))])

    def __getitem__(self, key: Any) -> "Tensor":
        result = self
        for name, arguments in subscript_calls(self.shape, key, lambda item: isinstance(item, Tensor)):
            result = op(name)(result, *arguments)
        return result

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise ForeignUseError("a tensor cannot be changed in place; build a new one with assay.where or assay.cat")

    def elements(self) -> Any:
        """Its values for the inputs at hand, as a NumPy array. The program follows whatever is decided by them."""
        return current_scope().read(self.value)

    def __bool__(self) -> bool:
        return bool(self.elements())

    def __int__(self) -> int:
        return int(self.elements())

    def __index__(self) -> int:
        return operator.index(self.elements())

    def _is_not_numpys(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ForeignUseError("a function takes either NumPy's functions or assay's ops, and this one has both")

    __float__ = __complex__ = __array__ = __array_function__ = _is_not_numpys

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", reflected=True)
    __and__, __rand__ = _operator("logical_and"), _operator("logical_and", reflected=True)
    __or__, __ror__ = _operator("logical_or"), _operator("logical_or", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__
    __neg__, __pos__, __abs__, __invert__ = _unary("neg"), _unary("positive"), _unary("abs"), _unary("logical_not")
