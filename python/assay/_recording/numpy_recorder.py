"""Records NumPy code through `__array_function__` and `__array_ufunc__`."""

import functools
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._tensor import Tensor
from .._tree import leaves, mapped
from . import steps, subscripts
from .memory import ByIdentity, Layout, Memory
from .numpy_steps import FUNCTIONS, SCIPY_FUNCTIONS, ufunc_steps
from .places import is_the_users
from .session import Session

# These read nothing of an array but its type, or give views of it.
WITHOUT_ELEMENTS = {
    *("shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj", "can_cast", "einsum_path", "common_type"),
    *("zeros_like", "ones_like", "empty_like", "full_like", "may_share_memory", "shares_memory"),
    *("transpose", "swapaxes", "moveaxis", "rollaxis", "squeeze", "expand_dims", "flip", "fliplr", "flipud", "rot90"),
    *("broadcast_to", "broadcast_arrays", "atleast_1d", "atleast_2d", "atleast_3d", "matrix_transpose", "unstack"),
    *("split", "array_split", "hsplit", "vsplit", "dsplit", "sliding_window_view", "reshape", "ravel"),
}
# Their results say what the function does next, or what shape something has.
DECISIONS = {"nonzero", "flatnonzero", "argwhere", "allclose", "array_equal", "matrix_rank", "searchsorted", "unique"}
# While a function is recorded these give arrays that can be written to, as in `t = np.zeros(3); t[0] = x.sum()`.
MAKERS = ("zeros", "ones", "empty", "full", "eye", "identity", "array", "asarray", "asanyarray", "ascontiguousarray")


def _root_of(array: Any) -> Any:
    while getattr(array, "base", None) is not None and hasattr(array.base, "base"):
        array = array.base
    return array


def _layout_of(array: Any) -> Layout:
    offset = array.__array_interface__["data"][0] - _root_of(array).__array_interface__["data"][0]
    return Layout(
        array.dtype.name, array.shape, tuple(each // array.itemsize for each in array.strides), offset // array.itemsize
    )


def _bare(tree: Any) -> Any:
    return mapped(lambda _, each: each.bare if type(each) is Array else each, tree)


def _wrapped(tree: Any) -> Any:
    return mapped(
        lambda _, each: Array(each) if type(each) is np.ndarray and each.dtype.kind in "biufc" else each, tree
    )


class Arrays:
    """What each NumPy array holds. One that does not depend on the inputs really holds it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._memories = ByIdentity()

    def is_recorded(self, item: Any) -> bool:
        return isinstance(item, np.ndarray) and id(_root_of(_bare(item))) in self._memories

    def reaches(self, tree: Any) -> bool:
        return any(map(self.is_recorded, leaves(tree).values()))

    def holding(self, value: Tensor) -> "Array":
        bare = np.empty(value.shape, value.dtype)
        self._memories.keep(bare, Memory(value))
        return Array(bare)

    def read(self, item: Any) -> Tensor:
        if self.is_recorded(item):
            value: Tensor = self._memories[id(_root_of(_bare(item)))].read(_layout_of(_bare(item)))
            return value
        if isinstance(item, list | tuple) and self.reaches(item):
            return FUNCTIONS["stack"](self, item)  # type: ignore[no-any-return]
        if isinstance(item, Tensor):
            return item
        array = np.asarray(_bare(item))
        return steps.stored(array, array.dtype.name)

    def position(self, item: Any) -> Any:
        """An index: recorded if it depends on the inputs, and otherwise a NumPy array."""
        if self.reaches(item):
            return self.read(item)
        array = np.asarray(_bare(item))
        return array if array.size or array.dtype == bool else array.astype(np.int64)

    def real(self, tree: Any) -> Any:
        """The nest with arrays that really have the elements."""
        return mapped(lambda _, each: self.read(each).elements() if self.is_recorded(each) else _bare(each), tree)

    def write(self, item: Any, value: Tensor) -> None:
        bare = _bare(item)
        if not bare.flags.writeable:
            raise ValueError("assignment destination is read-only")
        if not self.is_recorded(bare):
            root = _root_of(bare)
            self._memories.keep(root, Memory(self.read(root.ravel("K").copy())))
        value = steps.reshaped(value, value.shape[max(value.ndim - bare.ndim, 0) :])
        self._memories[id(_root_of(bare))].write(_layout_of(bare), value)

    def held(self, results: Any) -> Any:
        return mapped(lambda _, each: self.holding(each) if isinstance(each, Tensor) else each, results)

    def without_steps(self, name: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Goes on with the real results, so that all that is lacking shows at once."""
        self.session.lack(name)
        given, named = self.real((args, kwargs))
        return mapped(
            lambda _, each: self.holding(self.read(each)) if isinstance(each, np.ndarray | np.generic) else each,
            function(*given, **named),
        )

    def call(
        self, name: str, function: Callable[..., Any], args: Any, kwargs: Any, table: dict[str, Any] = FUNCTIONS
    ) -> Any:
        if name in WITHOUT_ELEMENTS:
            given, named = _bare((args, kwargs))
            result = function(*given, **named)
            if name == "empty_like":
                result.fill(0)
            # A reshape may have had to copy.
            is_copy = name in ("reshape", "ravel") and not self.is_recorded(result)
            if not is_copy:
                return _wrapped(result)
            if "F" not in (*given[1:], *named.values()):
                return self.holding(steps.reshaped(self.read(args[0]), result.shape))
            return self.holding(steps.reshaped(self.read(args[0]).T, result.shape[::-1]).T)
        if name in DECISIONS or (name == "where" and len(args) == 1):
            given, named = self.real((args, kwargs))
            return _wrapped(function(*given, **named))
        out = kwargs.get("out")
        try:
            result = (
                table[name](self, *args, **{key: each for key, each in kwargs.items() if key != "out"})
                if name in table
                else NotImplemented
            )
        except TypeError as error:
            # Python's own words for a keyword that the steps do not have.
            if "unexpected keyword argument" not in str(error):
                raise
            result, name = NotImplemented, f"{name} with {str(error).rpartition(' ')[2]}"
        if result is NotImplemented:
            return self.without_steps(name, function, args, kwargs)
        if out is None:
            return self.held(result)
        self.write(out, result)
        return _wrapped(out)

    def _split_key(self, array: "Array", key: Any) -> tuple["Array", list[Any]]:
        """The view that the key's slices give, and its other items as an index for each axis of that."""
        items = list(key) if isinstance(key, tuple) else [key]
        is_advanced = any(isinstance(each, list | tuple | np.ndarray) for each in items)
        if not any(each is Ellipsis for each in items):
            items.append(Ellipsis)
        if not is_advanced:
            return Array(array.bare[tuple(items)]), []
        items = [
            each if each is None or each is Ellipsis or isinstance(each, slice) else self.position(each)
            for each in items
        ]
        spans = [
            each.ndim if getattr(each, "dtype", None) == "bool" else each is not None and each is not Ellipsis
            for each in items
        ]
        basic, indices = [], []
        for each, span in zip(items, spans, strict=True):
            is_index = hasattr(each, "dtype")
            basic += [slice(None)] * span if is_index else [each]
            indices += [each] if is_index else [None] * (array.ndim - sum(spans) if each is Ellipsis else 1)
        while indices[-1] is None:
            indices.pop()
        return Array(array.bare[tuple(basic)]), indices

    def item(self, array: "Array", key: Any) -> "Array":
        view, indices = self._split_key(array, key)
        if indices:
            return self.holding(subscripts.looked_up(self.session, self.read(view), indices))
        # One element is a number of its own, and no view.
        return view if view.ndim else self.holding(self.read(view))

    def set_item(self, array: "Array", key: Any, value: Any) -> None:
        view, indices = self._split_key(array, key)
        new = self.read(value)
        self.write(view, subscripts.written(self.session, self.read(view), indices, new) if indices else new)


_arrays: ContextVar[Arrays | None] = ContextVar("arrays", default=None)


def _recorder_of(tree: Any) -> Arrays | None:
    arrays = _arrays.get()
    return arrays if arrays is not None and arrays.reaches(tree) else None


def _for_real(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    given, named = _bare((args, kwargs))
    result = function(*given, **named)
    return result if _arrays.get() is None else _wrapped(result)


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _spread(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a method that takes a shape or axes as one argument or as several."""
    return lambda self, *items, **kwargs: function(self, *([items] if len(items) > 1 else items), **kwargs)


def _reading(convert: Callable[[Any], Any]) -> Callable[["Array"], Any]:
    return lambda self: convert(arrays.real(self) if (arrays := _recorder_of(self)) else self.bare)


class Array(NDArrayOperatorsMixin):
    """Stands for a NumPy array. It is no subclass, since compiled code would read that one's memory unseen."""

    def __init__(self, bare: Any) -> None:
        self.bare = bare

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Libraries such as opt_einsum go by this."""
        return np.ndarray

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        arrays = _recorder_of((args, kwargs))
        return arrays.call(function.__name__, function, args, kwargs) if arrays else _for_real(function, args, kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        function = getattr(ufunc, method)
        if (arrays := _recorder_of((args, kwargs))) is None:
            return _for_real(function, args, kwargs)
        (out,) = kwargs.pop("out", (None,))
        if out is not None and not out.ndim and not arrays.is_recorded(out.base) and out is args[0]:
            # NumPy's numbers never change, so `total += x` makes a new one.
            out = None
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return arrays.call(
            name,
            function,
            args,
            kwargs | ({} if out is None else {"out": out}),
            {name: functools.partial(ufunc_steps, ufunc, method)},
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if (arrays := _recorder_of(self)) is None:
            return np.array(self.bare, dtype, copy=copy)
        if self.dtype.kind in "fc" and self.ndim:
            arrays.session.lack("an array is read by compiled code, or stored in one that was made elsewhere")
        return np.array(arrays.real(self), dtype)

    def __getitem__(self, key: Any) -> Any:
        arrays = _recorder_of((self, key))
        return arrays.item(self, key) if arrays else _for_real(operator.getitem, (self, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        if arrays := _recorder_of((self, key, value)):
            arrays.set_item(self, key, value)
        else:
            _for_real(operator.setitem, (self, key, value), {})

    def __len__(self) -> int:
        return len(self.bare)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __repr__(self) -> str:
        return f"array of shape {self.shape}" if _recorder_of(self) else repr(self.bare)

    def __format__(self, specification: str) -> str:
        return repr(self) if _recorder_of(self) else format(self.bare, specification)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes", "flags", "strides", "base", "device"):
            return getattr(self.bare, name)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute '{name}'")
        if (arrays := _recorder_of(self)) is None:
            found = getattr(self.bare, name)
            return (lambda *args, **kwargs: _for_real(found, args, kwargs)) if callable(found) else _wrapped(found)
        return lambda *args, **kwargs: arrays.without_steps(name, getattr(np.ndarray, name), (self, *args), kwargs)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def astype(self, dtype: Any, order: str = "K", copy: bool = True) -> Any:
        return self if not copy and self.dtype == dtype else np.astype(self, dtype)  # type: ignore[call-overload]

    def flatten(self, order: Any = "C") -> Any:
        return np.copy(np.ravel(self, order))

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1, kind: Any = None) -> None:
        self[...] = np.sort(self, axis)

    def item(self, *place: Any) -> Any:
        """It stays an array of rank 0, so that what is computed from it is recorded."""
        one = self.reshape(-1)[place[0] if place else 0] if len(place) < 2 else self[place]
        return (
            one
            if self.dtype.kind in "fc" and _recorder_of(self)
            else _reading(lambda each: each.item())(Array(np.asarray(one)))
        )

    T = property(np.transpose)
    mT = property(np.matrix_transpose)
    real = property(np.real)
    imag = property(np.imag)
    reshape, transpose = _spread(np.reshape), _spread(np.transpose)
    conj = conjugate = _method(np.conjugate)
    copy = __copy__ = _method(np.copy)
    tolist = _reading(lambda array: array.tolist())
    __bool__, __int__, __index__ = _reading(bool), _reading(int), _reading(operator.index)
    __float__, __complex__ = _reading(float), _reading(complex)


for _name in (
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "clip",
    "cumprod",
    "cumsum",
    "diagonal",
    "dot",
    "max",
    "mean",
    "min",
    "nonzero",
    "prod",
    "ravel",
    "repeat",
    "round",
    "squeeze",
    "std",
    "sum",
    "swapaxes",
    "take",
    "trace",
    "var",
):
    setattr(Array, _name, _method(getattr(np, _name)))


def _maker(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def make(*args: Any, **kwargs: Any) -> Any:
        if arrays := _recorder_of((args, kwargs)):
            is_copy = name == "array" and kwargs.get("copy", True)
            wanted = kwargs.get("dtype", args[1] if len(args) > 1 else None)
            if name != "full" and not is_copy and type(args[0]) is Array and wanted in (None, args[0].dtype):
                return args[0]
            return arrays.call("full" if name == "full" else "array", original, args, kwargs)
        if _arrays.get() is None or not is_the_users(sys._getframe(1).f_code.co_filename):
            return original(*args, **kwargs)
        return _for_real(np.zeros if name == "empty" else original, args, kwargs)

    return make


def _from_scipy(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if (arrays := _recorder_of((args, kwargs))) is None:
            return _for_real(original, args, kwargs)
        # These only tune how SciPy goes about it.
        named = {
            key: each
            for key, each in kwargs.items()
            if not key.startswith(("overwrite", "check_", "lapack_", "driver", "assume_"))
        }
        return arrays.call(name, original, args, named, SCIPY_FUNCTIONS)

    return call


@contextmanager
def _with_makers_replaced() -> Iterator[None]:
    """In NumPy and SciPy, and in each of the user's modules that has imported one by its name."""
    libraries: list[tuple[Any, tuple[str, ...], Callable[..., Any]]] = [(np, MAKERS, _maker)]
    if scipy := sys.modules.get("scipy.linalg"):
        libraries.append((scipy, tuple(SCIPY_FUNCTIONS), _from_scipy))
    new = {
        id(getattr(module, name)): make(name, getattr(module, name))
        for module, names, make in libraries
        for name in names
    }
    own = [
        each
        for each in list(sys.modules.values())
        if is_the_users(getattr(each, "__dict__", {}).get("__file__") or "<frozen>")
    ]
    places = [
        (vars(module), name, old)
        for module in (*own, *(each[0] for each in libraries))
        for name, old in vars(module).items()
        if id(old) in new
    ]
    for names, name, old in places:
        names[name] = new[id(old)]
    try:
        yield
    finally:
        for names, name, old in places:
            names[name] = old


def run(session: Session, function: Callable[..., Any]) -> tuple[Any, list[Tensor]]:
    arrays = Arrays(session)
    inputs = [arrays.holding(each) for each in session.tensors]
    token = _arrays.set(arrays)
    try:
        with _with_makers_replaced(), np.errstate(all="ignore"):
            result = function(*inputs)
    finally:
        _arrays.reset(token)
    return mapped(
        lambda _, each: arrays.read(each) if isinstance(each, np.ndarray | np.generic) else each, result
    ), list(map(arrays.read, inputs))
