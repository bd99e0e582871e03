"""The steps for NumPy's and SciPy's functions. Each takes the recorder, and then the function's own arguments."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._data import is_floating
from .._tensor import Tensor, constant
from . import steps, subscripts
from .steps import apply, cast, in_any_dtype, reshaped, unary

if TYPE_CHECKING:
    from .numpy_recorder import Arrays

Steps = Callable[..., Any]
RENAMED = {
    "power": "pow",
    "float_power": "pow",
    "fabs": "abs",
    "conjugate": "conj",
    "sign": "sgn",
    "rint": "round",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "radians": "deg2rad",
    "degrees": "rad2deg",
    "log_expit": "logsigmoid",
}
COMPOSED: dict[str, Steps] = {
    "isnan": steps.is_nan,
    "isinf": steps.is_infinite,
    "isfinite": steps.is_finite,
    "floor_divide": lambda a, b: steps.quotient(a, b, "remainder"),
    "cbrt": steps.cube_root,
    "heaviside": lambda x, at_zero: steps.where(x == 0, at_zero, (unary("sign", x) + 1) / 2),
}
REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
}


def _in_one_dtype(arrays: "Arrays", items: Sequence[Any], dtype: Any = None) -> list[Any]:
    """A Python number stays one, and takes the others' dtype unless it is of a higher kind."""
    read = [each if type(each) in (bool, int, float, complex) else arrays.read(each) for each in items]
    common = np.dtype(
        dtype or np.result_type(*(each.dtype if isinstance(each, Tensor) else each for each in read))
    ).name
    return [cast(each, common) if isinstance(each, Tensor) else each for each in read]


def _tensors(arrays: "Arrays", items: Sequence[Any], dtype: Any = None) -> list[Tensor]:
    return _in_one_dtype(arrays, [arrays.read(each) for each in items], dtype)


def _floating(arrays: "Arrays", item: Any) -> Tensor:
    x = arrays.read(item)
    return x if is_floating(x.dtype) else cast(x, "float64")


def ufunc_steps(ufunc: Any, method: str, arrays: "Arrays", *items: Any, dtype: Any = None, **options: Any) -> Any:
    name = ufunc.__name__
    if method == "reduce" and name in REDUCTIONS:
        return FUNCTIONS[REDUCTIONS[name]](arrays, *items, **({"axis": 0} | options))
    if method == "accumulate" and name in ("add", "multiply"):
        return FUNCTIONS[f"cum{REDUCTIONS[name]}"](arrays, *items, **({"axis": 0} | options))
    if method == "outer":
        left, right = map(arrays.read, items)
        items = reshaped(left, (*left.shape, *[1] * right.ndim)), right
    elif method != "__call__" or options.keys() - {"axis", "order", "casting"}:
        return NotImplemented
    kind, _, stem = ("bitwise_not" if name == "invert" else name).partition("_")
    operands = _in_one_dtype(arrays, items, dtype)
    common = next(each.dtype for each in operands if isinstance(each, Tensor))
    if stem in steps.LOGIC and (kind == "logical" or (kind == "bitwise" and common == "bool")):
        return steps.LOGIC[stem](
            *(steps.truth(each if isinstance(each, Tensor) else constant(each)) for each in operands)
        )
    loop = ufunc.resolve_dtypes((*[np.dtype(common)] * ufunc.nin, *[None] * ufunc.nout))
    operands = [cast(each, loop[0].name) if isinstance(each, Tensor) else each for each in operands]
    if name in COMPOSED:
        return COMPOSED[name](*operands)
    if name == "vecdot":
        return in_any_dtype("vecdot", *operands, dim=options.get("axis", -1))
    if name == "conjugate" and "complex" not in common:
        return operands[0]
    if (op := RENAMED.get(name, name)) not in _core.op_names() or ufunc.nout > 1:
        return NotImplemented
    return cast(in_any_dtype(op, *operands), loop[-1].name)


def _reduction(op: str, floats: bool = False) -> Steps:
    def reduce(arrays: "Arrays", a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        x = _floating(arrays, a) if floats else arrays.read(a)
        x = x if dtype is None else cast(x, np.dtype(dtype).name)
        return x if axis == () else in_any_dtype(op, x, dim=axis, keepdim=keepdims)

    return reduce


def _dispersion(op: str) -> Steps:
    return lambda arrays, a, axis=None, *, ddof=0, keepdims=False: unary(
        op, _floating(arrays, a), dim=axis, keepdim=keepdims, correction=ddof
    )


def _along(op: str) -> Steps:
    def scan(arrays: "Arrays", a: Any, axis: int | None = None) -> Any:
        x = arrays.read(a)
        x = x if is_floating(x.dtype) else cast(x, "int64")
        return in_any_dtype(op, steps.flat(x) if axis is None else x, dim=axis or 0)

    return scan


def _sorted(
    arrays: "Arrays", a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Any:
    x = arrays.read(a)
    return in_any_dtype(
        "sort",
        steps.flat(x) if axis is None else x,
        dim=axis or 0,
        stable=bool(stable) or kind in ("stable", "mergesort"),
    )


def _argsort(*args: Any, **kwargs: Any) -> Any:
    source = _sorted(*args, **kwargs)[1].value.source
    return apply("argsort", Tensor(source.operands[0]), **steps.attrs_of(source))


def _tensordot(arrays: "Arrays", a: Any, b: Any, axes: Any = 2) -> Any:
    if isinstance(axes, int):
        return in_any_dtype("tensordot", *_tensors(arrays, (a, b)), dims=axes)
    own, other = (np.ravel(arrays.real(each)).astype(int).tolist() for each in axes)
    return in_any_dtype("tensordot", *_tensors(arrays, (a, b)), dims_self=own, dims_other=other)


def _dot(arrays: "Arrays", a: Any, b: Any) -> Any:
    x, y = _tensors(arrays, (a, b))
    if not x.ndim or not y.ndim:
        return x * y
    return in_any_dtype("matmul", x, y) if y.ndim < 3 else _tensordot(arrays, x, y, (-1, -2))


def _inner(arrays: "Arrays", a: Any, b: Any) -> Any:
    x, y = _tensors(arrays, (a, b))
    return _tensordot(arrays, x, y, (-1, -1)) if x.ndim and y.ndim else x * y


def _outer(arrays: "Arrays", a: Any, b: Any) -> Any:
    x, y = map(steps.flat, _tensors(arrays, (a, b)))
    return x[:, None] * y


def _einsum(
    arrays: "Arrays", *items: Any, optimize: Any = False, dtype: Any = None, order: Any = "K", casting: Any = None
) -> Any:
    if isinstance(items[0], str):
        equation, given = items[0], items[1:]
    else:
        given, terms = (
            items[: len(items) // 2 * 2 : 2],
            [list(each) for each in (*items[1::2], *items[len(items) // 2 * 2 :])],
        )
        letters = sorted({int(label) for term in terms for label in term if label is not Ellipsis})
        names = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
        texts = [
            "".join("..." if label is Ellipsis else names[letters.index(label)] for label in term) for term in terms
        ]
        equation = "->".join([",".join(texts[: len(given)]), *texts[len(given) :]])
    operands, path = _tensors(arrays, given, dtype), None
    if len(operands) > 2:
        # A program contracts in pairs, so one without a path of its own gets NumPy's greedy one.
        stand_ins = [np.broadcast_to(0.0, each.shape) for each in operands]
        wanted = (
            optimize if isinstance(optimize, list) else (optimize if isinstance(optimize, str) else "greedy", 2**60)
        )
        path = np.einsum_path(equation, *stand_ins, optimize=wanted)[0][1:]
    is_paired = path is not None and all(len(each) == 2 for each in path)
    return in_any_dtype("einsum", *operands, equation=equation, path=path if is_paired else None)


def _diagonal(arrays: "Arrays", a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return unary("diagonal", arrays.read(a), offset=offset, dim1=axis1, dim2=axis2)


def _diag(arrays: "Arrays", v: Any, k: int = 0) -> Tensor:
    x = arrays.read(v)
    return unary("diag_embed" if x.ndim == 1 else "diagonal", x, offset=k)


def _trace(arrays: "Arrays", a: Any, *args: Any, **kwargs: Any) -> Any:
    x = arrays.read(a)
    is_plain = x.ndim == 2 and not args and not kwargs and is_floating(x.dtype)
    return unary("trace", x) if is_plain else unary("sum", _diagonal(arrays, x, *args, **kwargs), dim=-1)


def _concatenate(arrays: "Arrays", parts: Any, axis: int | None = 0, *, dtype: Any = None) -> Any:
    tensors = _tensors(arrays, list(parts), dtype)
    return apply("cat", *(map(steps.flat, tensors) if axis is None else tensors), dim=axis or 0)


def _at_least(x: Tensor, rank: int) -> Tensor:
    return reshaped(x, (1,) * (rank - x.ndim) + x.shape)


def _hstack(arrays: "Arrays", parts: Any) -> Any:
    tensors = [_at_least(each, 1) for each in _tensors(arrays, parts)]
    return apply("cat", *tensors, dim=int(tensors[0].ndim > 1))


def _block(arrays: "Arrays", parts: Any, depth: int = 0) -> Any:
    if not isinstance(parts, list):
        return _at_least(arrays.read(parts), depth)
    first, levels = parts, 0
    while isinstance(first, list):
        first, levels = first[0], levels + 1
    return _concatenate(arrays, [_block(arrays, each, depth + 1) for each in parts], -levels)


def _array(
    arrays: "Arrays", item: Any, dtype: Any = None, *, copy: Any = True, order: Any = None, ndmin: int = 0
) -> Tensor:
    x = _at_least(arrays.read(item), ndmin)
    return x if dtype is None else cast(x, np.dtype(dtype).name)


def _clip(arrays: "Arrays", a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    bounds = {"clamp_min": min if a_min is None else a_min, "clamp_max": max if a_max is None else a_max}
    x = arrays.read(a)
    for op, bound in bounds.items():
        x = x if bound is None else in_any_dtype(op, *_in_one_dtype(arrays, (x, bound)))
    return x


def _where(arrays: "Arrays", condition: Any, a: Any, b: Any) -> Tensor:
    sides = _in_one_dtype(arrays, (a, b))
    return steps.where(
        steps.truth(arrays.read(condition)),
        *(sides if any(isinstance(each, Tensor) for each in sides) else _tensors(arrays, sides)),
    )


def _take(arrays: "Arrays", a: Any, indices: Any, axis: int | None = None) -> Tensor:
    x = steps.flat(arrays.read(a)) if axis is None else arrays.read(a)
    return subscripts.looked_up(arrays.session, x, [*[None] * ((axis or 0) % x.ndim), arrays.position(indices)])


def _pad(arrays: "Arrays", a: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    x = arrays.read(a)
    widths = [tuple(each) for each in np.broadcast_to(arrays.real(pad_width), (x.ndim, 2)).tolist()]
    if mode == "constant" and np.isscalar(constant_values):
        return steps.padded(x, widths, constant_values)
    return steps.padded_by_mode(x, widths, mode) if mode in ("edge", "reflect", "symmetric", "wrap") else NotImplemented


def _roll(arrays: "Arrays", a: Any, shift: Any, axis: Any = None) -> Tensor:
    x = arrays.read(a)
    if axis is None:
        return reshaped(subscripts.rolled(steps.flat(x), [shift], [0]), x.shape)
    return subscripts.rolled(x, *(each.ravel().tolist() for each in np.broadcast_arrays(shift, axis)))


def _diff(arrays: "Arrays", a: Any, n: int = 1, axis: int = -1) -> Tensor:
    x = arrays.read(a)
    for _ in range(n):
        x = steps.narrowed(x, axis, 1, x.shape[axis] - 1) - steps.narrowed(x, axis, 0, x.shape[axis] - 1)
    return x


def _is_close(arrays: "Arrays", a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Tensor:
    x, y = _tensors(arrays, (a, b))
    return (x == y) | (abs(x - y) <= atol + rtol * abs(y))


def _fill_diagonal(arrays: "Arrays", a: Any, value: Any) -> None:
    places = np.arange(min(a.shape))
    arrays.write(a, subscripts.written(arrays.session, arrays.read(a), [places] * a.ndim, arrays.read(value)))


def _of_floats(op: str, **renamed: str) -> Steps:
    """For a function of floating arrays whose further arguments are attributes: these keywords, in this order."""

    def call(arrays: "Arrays", *items: Any, **named: Any) -> Any:
        count = _core.op_named(op).fewest_operands
        if named.keys() - renamed.keys():
            return NotImplemented
        given = dict(zip(renamed, items[count:], strict=False)) | named
        operands = _tensors(arrays, [_floating(arrays, each) for each in items[:count]])
        return apply(op, *operands, **{renamed[key]: each for key, each in given.items() if each is not None})

    return call


def _named(kind: str, results: Any) -> Any:
    return getattr(np.linalg._linalg, kind)(*results)


def _svd(arrays: "Arrays", a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    x = _floating(arrays, a)
    return _named("SVDResult", apply("svd", x, full_matrices=full_matrices)) if compute_uv else unary("svdvals", x)


def _qr(arrays: "Arrays", a: Any, mode: str = "reduced") -> Any:
    factors = apply("qr", _floating(arrays, a), mode="complete" if mode in ("complete", "full") else "reduced")
    return factors[1] if mode == "r" else _named("QRResult", factors)


def _solve(arrays: "Arrays", a: Any, b: Any) -> Any:
    x, y = _tensors(arrays, (_floating(arrays, a), _floating(arrays, b)))
    return apply("solve", x, y, vector=y.ndim == 1)


def _eigh(arrays: "Arrays", a: Any, *, lower: bool = True, eigvals_only: bool = False) -> Any:
    return apply("eigvalsh" if eigvals_only else "eigh", _floating(arrays, a), UPLO="L" if lower else "U")


def _eigh_tridiagonal(arrays: "Arrays", d: Any, e: Any, eigvals_only: bool = False) -> Any:
    diagonal, beside = _tensors(arrays, (_floating(arrays, d), e))
    return _eigh(
        arrays, unary("diag_embed", diagonal) + unary("diag_embed", beside, offset=-1), eigvals_only=eigvals_only
    )


def _complex_part(arrays: "Arrays", a: Any, is_real: bool) -> Tensor:
    x = arrays.read(a)
    return (
        (x.real if is_real else x.imag) if "complex" in x.dtype else x if is_real else steps.full(x.shape, 0, x.dtype)
    )


def _plane(op: str) -> Steps:
    return lambda arrays, a, s=None, axes=(-2, -1), norm=None: FUNCTIONS[op](arrays, a, s, axes, norm)


def _centred(sign: int) -> Steps:
    def shift(arrays: "Arrays", a: Any, axes: Any = None) -> Tensor:
        x = arrays.read(a)
        chosen = range(x.ndim) if axes is None else np.ravel(axes).tolist()
        return subscripts.rolled(x, [sign * (x.shape[axis] // 2) for axis in chosen], chosen)

    return shift


TRANSFORMS = ("fft", "ifft", "rfft", "irfft")
NORM = _of_floats("norm", ord="ord", axis="dim", keepdims="keepdim")

FUNCTIONS: dict[str, Steps] = {
    # Copies and elementwise functions
    "array": _array,
    "copy": lambda arrays, a, order="K": arrays.read(a),
    "astype": lambda arrays, a, dtype, *, copy=True: _array(arrays, a, dtype),
    "full": lambda arrays, shape, value, dtype=None: steps.broadcast(
        _array(arrays, value, dtype), np.ravel(shape).tolist()
    ),
    "copyto": lambda arrays, target, source: arrays.write(target, arrays.read(source)),
    "fill_diagonal": _fill_diagonal,
    "real": lambda arrays, a: _complex_part(arrays, a, is_real=True),
    "imag": lambda arrays, a: _complex_part(arrays, a, is_real=False),
    **{op: _of_floats(op) for op in ("angle", "sinc", "i0")},
    **dict.fromkeys(("round", "around"), _of_floats("round", decimals="decimals")),
    "nan_to_num": lambda arrays, a, *, nan=0, posinf=None, neginf=None: unary(
        "nan_to_num", _floating(arrays, a), nan=nan, posinf=posinf, neginf=neginf
    ),
    "clip": _clip,
    "where": _where,
    "isclose": _is_close,
    # Reductions, and along axes
    **{op: _reduction(op) for op in ("sum", "prod", "amax", "amin", "argmax", "argmin")},
    **{op: _reduction(op, floats=True) for op in ("mean", "nansum", "nanmean")},
    "max": _reduction("amax"),
    "min": _reduction("amin"),
    **{op: _dispersion(op) for op in ("var", "std")},
    "count_nonzero": lambda arrays, a, axis=None, *, keepdims=False: steps.counted(arrays.read(a), axis, keepdims),
    "any": lambda arrays, a, axis=None, *, keepdims=False: steps.counted(arrays.read(a), axis, keepdims) > 0,
    "all": lambda arrays, a, axis=None, *, keepdims=False: (
        steps.counted(~steps.truth(arrays.read(a)), axis, keepdims) == 0
    ),
    **{op: _along(op) for op in ("cumsum", "cumprod")},
    "diff": _diff,
    "sort": lambda *args, **kwargs: _sorted(*args, **kwargs)[0],
    "argsort": _argsort,
    **{op: _of_floats(op, n="n", axis="dim", norm="norm") for op in TRANSFORMS},
    **{f"{op}n": _of_floats(f"{op}n", s="s", axes="dim", norm="norm") for op in TRANSFORMS},
    **{f"{op}2": _plane(f"{op}n") for op in TRANSFORMS},
    "fftshift": _centred(1),
    "ifftshift": _centred(-1),
    # Structure
    "concatenate": _concatenate,
    "append": lambda arrays, a, values, axis=None: _concatenate(arrays, (a, values), axis),
    "stack": lambda arrays, parts, axis=0: apply("stack", *_tensors(arrays, list(parts)), dim=axis),
    "vstack": lambda arrays, parts: apply("cat", *(_at_least(each, 2) for each in _tensors(arrays, parts))),
    "hstack": _hstack,
    "column_stack": lambda arrays, parts: apply(
        "cat", *(each[:, None] if each.ndim == 1 else each for each in _tensors(arrays, parts)), dim=1
    ),
    "block": _block,
    "tile": lambda arrays, a, reps: subscripts.tiled(arrays.read(a), np.ravel(reps).tolist()),
    "repeat": lambda arrays, a, repeats, axis=None: subscripts.repeated(
        steps.flat(arrays.read(a)) if axis is None else arrays.read(a), arrays.real(repeats), axis or 0
    ),
    "roll": _roll,
    "pad": _pad,
    "take": _take,
    "take_along_axis": lambda arrays, a, indices, axis=-1: subscripts.taken_along(
        arrays.session, arrays.read(a), arrays.position(indices), axis
    ),
    "diagonal": _diagonal,
    "diag": _diag,
    "tril": lambda arrays, a, k=0: unary("tril", arrays.read(a), diagonal=k),
    "triu": lambda arrays, a, k=0: unary("triu", arrays.read(a), diagonal=k),
    # Products and linear algebra
    "dot": _dot,
    "vdot": lambda arrays, a, b: in_any_dtype("vecdot", *map(steps.flat, _tensors(arrays, (a, b)))),
    "inner": _inner,
    "outer": _outer,
    "tensordot": _tensordot,
    "einsum": _einsum,
    "trace": _trace,
    "kron": lambda arrays, a, b: in_any_dtype("kron", *_tensors(arrays, (a, b))),
    "multi_dot": lambda arrays, factors: in_any_dtype("multi_dot", *_tensors(arrays, factors)),
    "cross": _of_floats("cross", axis="dim"),
    "norm": NORM,
    "vector_norm": _of_floats("vector_norm", ord="ord", axis="dim", keepdims="keepdim"),
    "svd": _svd,
    "qr": _qr,
    "solve": _solve,
    "eigh": lambda arrays, a, UPLO="L": _named("EighResult", _eigh(arrays, a, lower=UPLO == "L")),
    "eigvalsh": _of_floats("eigvalsh", UPLO="UPLO"),
    "slogdet": lambda arrays, a: _named("SlogdetResult", apply("slogdet", _floating(arrays, a))),
    **{op: _of_floats(op) for op in ("svdvals", "inv", "det", "eig", "eigvals")},
    "cholesky": _of_floats("cholesky", upper="upper"),
    "pinv": lambda arrays, a, rcond=1e-15, *, rtol=None: unary("pinverse", _floating(arrays, a), rcond=rtol or rcond),
    "matrix_power": _of_floats("matrix_power", n="n"),
    "cond": _of_floats("cond", p="p"),
}

SCIPY_FUNCTIONS: dict[str, Steps] = {
    **{name: FUNCTIONS[name] for name in ("svd", "svdvals", "inv", "det", "solve", "norm")},
    "expm": _of_floats("matrix_exp"),
    "qr": lambda arrays, a, *, mode="full": _qr(arrays, a, mode) if mode in ("full", "economic") else NotImplemented,
    "eigh": _eigh,
    "eigvalsh": lambda arrays, a, *, lower=True: _eigh(arrays, a, lower=lower, eigvals_only=True),
    "eigh_tridiagonal": _eigh_tridiagonal,
    "cholesky": lambda arrays, a, lower=False: unary("cholesky", _floating(arrays, a), upper=not lower),
}
