"""The steps for JAX's primitives. Each takes the session, the operands, and the primitive's parameters."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._data import is_floating
from .._tensor import Tensor
from . import steps, subscripts
from .session import Session
from .steps import apply, cast, in_any_dtype, permuted, reshaped, unary

Steps = Callable[..., Any]
RENAMED = {
    "logistic": "sigmoid",
    "erf_inv": "erfinv",
    "bessel_i0e": "i0e",
    "bessel_i1e": "i1e",
    "sign": "sgn",
    "max": "maximum",
    "min": "minimum",
    "rem": "fmod",
    "add_any": "add",
}
SAME_NAMES = (
    "abs acos acosh add asin asinh atan atan2 atanh ceil complex conj cos cosh digamma eq erf erfc exp exp2 expm1 "
    "floor ge gt imag le lgamma log log1p lt mul ne neg pow real rsqrt sin sinh sqrt square sub tan tanh"
)


def _plain(op: str) -> Steps:
    return lambda session, *operands, **_: in_any_dtype(op, *operands)


def _of_operands(form: Steps) -> Steps:
    return lambda session, *operands, **_: form(*operands)


def _logical(form: Steps) -> Steps:
    return lambda session, *operands: form(*operands) if operands[0].dtype == "bool" else NotImplemented


def _reduction(op: str) -> Steps:
    return lambda session, x, *, axes, **_: in_any_dtype(op, x, dim=axes) if axes else x


def _scan(op: str) -> Steps:
    def form(session: Session, x: Tensor, *, axis: int, reverse: bool) -> Any:
        found = in_any_dtype(op, unary("flip", x, dims=axis) if reverse else x, dim=axis)
        return unary("flip", found, dims=axis) if reverse else found

    return form


def _rounded(session: Session, x: Tensor, *, rounding_method: Any) -> Tensor:
    return (
        unary("round", x)
        if rounding_method.name == "TO_NEAREST_EVEN"
        else unary("sign", x) * unary("floor", abs(x) + 0.5)
    )


def _power(session: Session, x: Tensor, *, y: int) -> Any:
    return unary("square", x) if y == 2 else in_any_dtype("pow", x, y)


def _select(session: Session, which: Tensor, first: Tensor, *others: Tensor) -> Tensor:
    for number, other in enumerate(others, 1):
        first = steps.where(which if which.dtype == "bool" else which == number, other, first)
    return first


def _spread(
    session: Session, x: Tensor, *, shape: Sequence[int], broadcast_dimensions: Sequence[int], **_: Any
) -> Tensor:
    own = dict(zip(broadcast_dimensions, x.shape, strict=True))
    return reshaped(x, (own.get(axis, 1) for axis in range(len(shape))))


def _reshape(session: Session, x: Tensor, *, new_sizes: Sequence[int], dimensions: Any, **_: Any) -> Tensor:
    return reshaped(x if dimensions is None else permuted(x, dimensions), new_sizes)


def _slice(session: Session, x: Tensor, *, start_indices: Any, limit_indices: Any, strides: Any) -> Tensor:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _split(session: Session, x: Tensor, *, sizes: Sequence[int], axis: int) -> list[Tensor]:
    return [steps.narrowed(x, axis, int(sum(sizes[:at])), int(size)) for at, size in enumerate(sizes)]


def _with_gaps(x: Tensor, gaps: Sequence[int], value: Any) -> Tensor:
    for axis, gap in enumerate(gaps):
        if gap and (extent := x.shape[axis]):
            apart = reshaped(x, (*x.shape[: axis + 1], 1, *x.shape[axis + 1 :]))
            apart = steps.padded(apart, [(0, gap * (at == axis + 1)) for at in range(apart.ndim)], value)
            x = reshaped(apart, (*x.shape[:axis], extent * (gap + 1), *x.shape[axis + 1 :]))
            x = steps.narrowed(x, axis, 0, x.shape[axis] - gap)
    return x


def _pad(session: Session, x: Tensor, value: Tensor, *, padding_config: Any) -> Tensor:
    return steps.padded(
        _with_gaps(x, [each[2] for each in padding_config], value), [each[:2] for each in padding_config], value
    )


def _window(start: Tensor, size: int, extent: int) -> Tensor:
    """Its places, once it has been moved inside the axis."""
    inside: Tensor = apply("minimum", apply("maximum", cast(start, "int64"), 0), extent - size)
    return inside + steps.counting(size)


def _dynamic_slice(session: Session, x: Tensor, *starts: Tensor, slice_sizes: Sequence[int]) -> Tensor:
    for axis, size in enumerate(slice_sizes):
        x = x if size == x.shape[axis] else steps.selected(x, axis, _window(starts[axis], size, x.shape[axis]))
    return x


def _dynamic_update(session: Session, x: Tensor, update: Tensor, *starts: Tensor) -> Tensor:
    windows = (
        reshaped(_window(starts[axis], size, x.shape[axis]), (size, *[1] * (x.ndim - axis - 1)))
        for axis, size in enumerate(update.shape)
    )
    return subscripts.written(session, x, list(windows), update) if x.ndim else update


def _places(
    session: Session,
    shape: Sequence[int],
    index: Tensor,
    rank: int,
    window_axes: Sequence[int],
    sizes: Sequence[int],
    dropped: Sequence[int],
    mapped: Sequence[int],
    batched: dict[int, int],
) -> tuple[Tensor, Tensor]:
    """For XLA's gather and scatter: each element's place in the flat operand, and whether its window lies inside."""
    batch_axes = [axis for axis in range(rank) if axis not in window_axes]
    spread = [index.shape[batch_axes.index(axis)] if axis in batch_axes else 1 for axis in range(rank)]
    windowed = [axis for axis in range(len(shape)) if axis not in dropped and axis not in batched]
    places, is_inside = steps.full((), 0, "int64"), steps.full((), True, "bool")
    for axis, extent in enumerate(shape):
        parts = []
        if axis in mapped:
            session.index_uses.append((index.value, extent - sizes[axis] + 1))
            start = reshaped(cast(index, "int64")[..., list(mapped).index(axis)], spread)
            inside = apply("minimum", apply("maximum", start, 0), extent - sizes[axis])
            is_inside = is_inside & (inside == start)
            parts.append(inside)
        if axis in batched:
            parts.append(steps.counting(extent, batch_axes[batched[axis]], rank))
        if axis in windowed:
            parts.append(steps.counting(sizes[axis], window_axes[windowed.index(axis)], rank))
        places = steps.total([places * extent, *parts])
    return places, is_inside


def _gather(
    session: Session,
    x: Tensor,
    index: Tensor,
    *,
    dimension_numbers: Any,
    slice_sizes: Any,
    mode: Any,
    fill_value: Any,
    **_: Any,
) -> Tensor:
    axes = dimension_numbers
    batched = dict(zip(axes.operand_batching_dims, axes.start_indices_batching_dims, strict=True))
    rank = index.ndim - 1 + len(axes.offset_dims)
    places, is_inside = _places(
        session,
        x.shape,
        index,
        rank,
        axes.offset_dims,
        slice_sizes,
        axes.collapsed_slice_dims,
        axes.start_index_map,
        batched,
    )
    found = steps.selected(steps.flat(x), 0, places)
    if mode.name != "FILL_OR_DROP":
        return found
    return steps.where(
        is_inside, found, steps.full((), fill_value if abs(fill_value) < 2**53 or is_floating(x.dtype) else 0, x.dtype)
    )


def _scatter(reduce: str | None, sign: int = 1) -> Steps:
    def form(
        session: Session, x: Tensor, index: Tensor, updates: Tensor, *, dimension_numbers: Any, mode: Any, **_: Any
    ) -> Tensor:
        axes = dimension_numbers
        batched = dict(zip(axes.operand_batching_dims, axes.scatter_indices_batching_dims, strict=True))
        extents = iter(updates.shape[axis] for axis in axes.update_window_dims)
        sizes = [1 if axis in axes.inserted_window_dims or axis in batched else next(extents) for axis in range(x.ndim)]
        places, is_inside = _places(
            session,
            x.shape,
            index,
            updates.ndim,
            axes.update_window_dims,
            sizes,
            axes.inserted_window_dims,
            axes.scatter_dims_to_operand_dims,
            batched,
        )
        # What lies outside goes to one spare element, which is dropped.
        places = places if mode.name == "CLIP" else steps.where(is_inside, places, x.numel())
        operands = (
            steps.padded(steps.flat(x), [(0, 1)], 0),
            *(
                reshaped(steps.broadcast(each, updates.shape), [updates.numel()])
                for each in (places, updates if sign > 0 else -updates)
            ),
        )
        if reduce in (None, "sum"):
            found = in_any_dtype("index_add" if reduce else "index_copy", *operands, dim=0)
        else:
            found = in_any_dtype("scatter_reduce", *operands, dim=0, reduce=reduce)
        return reshaped(steps.narrowed(found, 0, 0, x.numel()), x.shape)

    return form


def _product(
    session: Session, a: Tensor, b: Tensor, *, dimension_numbers: Any, preferred_element_type: Any, **_: Any
) -> Any:
    (own, other), (own_batch, other_batch) = dimension_numbers
    if preferred_element_type is not None:
        a, b = (cast(each, preferred_element_type.name) for each in (a, b))
    if not own_batch and b.ndim in (1, 2) and (tuple(own), tuple(other)) == ((a.ndim - 1,), (0,)):
        return in_any_dtype("matmul", a, b)
    shared = dict(zip((*other, *other_batch), (*own, *own_batch), strict=True))
    right = [shared.get(axis, a.ndim + axis) for axis in range(b.ndim)]
    free = [label for label in (*range(a.ndim), *right) if label not in shared.values()]
    return steps.einsum([a, b], [range(a.ndim), right], [*own_batch, *free])


def _convolution(
    session: Session,
    x: Tensor,
    weight: Tensor,
    *,
    window_strides: Any,
    padding: Any,
    lhs_dilation: Any,
    rhs_dilation: Any,
    dimension_numbers: Any,
    feature_group_count: int,
    batch_group_count: int,
    **_: Any,
) -> Any:
    if batch_group_count > 1 or x.ndim not in (3, 4, 5):
        return NotImplemented
    x = _with_gaps(permuted(x, dimension_numbers.lhs_spec), [0, 0, *(each - 1 for each in lhs_dilation)], 0)
    even = [max(min(pair), 0) for pair in padding]
    x = steps.padded(
        x, [(0, 0), (0, 0), *((low - both, high - both) for (low, high), both in zip(padding, even, strict=True))], 0
    )
    found = apply(
        f"conv{x.ndim - 2}d",
        x,
        permuted(weight, dimension_numbers.rhs_spec),
        stride=window_strides,
        padding=even,
        dilation=rhs_dilation,
        groups=feature_group_count,
    )
    return permuted(found, np.argsort(dimension_numbers.out_spec).tolist())


def _pool(op: str, filling: float) -> Steps:
    def form(
        session: Session,
        x: Tensor,
        *,
        window_dimensions: Any,
        window_strides: Any,
        padding: Any,
        base_dilation: Any,
        window_dilation: Any,
    ) -> Any:
        rank = x.ndim
        x = steps.padded(_with_gaps(x, [each - 1 for each in base_dilation], filling), padding, filling)
        for axis, (size, stride, dilation) in enumerate(
            zip(window_dimensions, window_strides, window_dilation, strict=True)
        ):
            x = unary("unfold", x, dimension=axis, size=dilation * (size - 1) + 1, step=stride)[..., ::dilation]
        return in_any_dtype(op, x, dim=range(rank, 2 * rank))

    return form


def _sort(session: Session, keys: Tensor, *others: Tensor, dimension: int, is_stable: bool, num_keys: int) -> Any:
    if num_keys > 1:
        return NotImplemented
    values, order = in_any_dtype("sort", keys, dim=dimension, stable=is_stable)
    return [values, *(apply("gather", each, order, dim=dimension) for each in others)]


def _transform(session: Session, x: Tensor, *, fft_type: Any, fft_lengths: Sequence[int]) -> Tensor:
    return unary(f"{fft_type.name.lower()}n", x, s=fft_lengths, dim=range(-len(fft_lengths), 0))


def _svd(session: Session, a: Tensor, *, full_matrices: bool, compute_uv: bool, **_: Any) -> Any:
    u, s, vh = apply("svd", a, full_matrices=full_matrices) if compute_uv else (None, unary("svdvals", a), None)
    return [s, u, vh] if compute_uv else [s]


def _triangular_solve(
    session: Session,
    a: Tensor,
    b: Tensor,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    conjugate_a: bool,
    unit_diagonal: bool,
) -> Any:
    a = a.mT if transpose_a else a
    a = unary("conj", a) if conjugate_a else a
    return apply("solve_triangular", a, b, upper=lower == transpose_a, left=left_side, unitriangular=unit_diagonal)


PRIMITIVES: dict[str, Steps] = {
    # Elementwise
    **{name: _plain(name) for name in SAME_NAMES.split()},
    **{name: _plain(op) for name, op in RENAMED.items()},
    **dict.fromkeys(
        ("copy", "convert_element_type", "stage", "device_put", "name", "reshard", "sharding_constraint"),
        _of_operands(lambda *operands: list(operands)),
    ),
    "stop_gradient": _of_operands(steps.detached),
    "div": _of_operands(lambda a, b: a / b if is_floating(a.dtype) else steps.quotient(a, b, "fmod")),
    "cbrt": _of_operands(steps.cube_root),
    "clamp": _of_operands(lambda low, x, high: in_any_dtype("clamp", x, low, high)),
    "is_finite": _of_operands(steps.is_finite),
    "round": _rounded,
    "integer_pow": _power,
    "select_n": _select,
    **{name: _logical(form) for name, form in steps.LOGIC.items()},
    # Reductions, and along axes
    **{
        f"reduce_{name}": _reduction(op)
        for name, op in (
            ("sum", "sum"),
            ("prod", "prod"),
            ("max", "amax"),
            ("min", "amin"),
            ("or", "amax"),
            ("and", "amin"),
        )
    },
    "argmax": lambda session, x, *, axes, **_: in_any_dtype("argmax", x, dim=axes[0]),
    "argmin": lambda session, x, *, axes, **_: in_any_dtype("argmin", x, dim=axes[0]),
    **{
        name: _scan(op) for name, op in (("cumsum", "cumsum"), ("cumprod", "cumprod"), ("cumlogsumexp", "logcumsumexp"))
    },
    "sort": _sort,
    "top_k": lambda session, x, *, k, axis=-1: in_any_dtype("topk", x, k=k, dim=axis),
    "fft": _transform,
    # Structure
    "broadcast_in_dim": _spread,
    "reshape": _reshape,
    "squeeze": lambda session, x, *, dimensions: reshaped(
        x, (size for axis, size in enumerate(x.shape) if axis not in dimensions)
    ),
    "transpose": lambda session, x, *, permutation: permuted(x, permutation),
    "rev": lambda session, x, *, dimensions: unary("flip", x, dims=dimensions),
    "concatenate": lambda session, *parts, dimension: steps.joined(parts, dimension),
    "stack": lambda session, *parts, axis: apply("stack", *parts, dim=axis),
    "unstack": lambda session, x, *, axis: [x[(slice(None),) * axis + (at,)] for at in range(x.shape[axis])],
    "tile": lambda session, x, *, reps: subscripts.tiled(x, reps),
    "split": _split,
    "slice": _slice,
    "pad": _pad,
    "dynamic_slice": _dynamic_slice,
    "dynamic_update_slice": _dynamic_update,
    "gather": _gather,
    **{
        f"scatter{name}": _scatter(reduce)
        for name, reduce in (("", None), ("-add", "sum"), ("-mul", "prod"), ("-max", "amax"), ("-min", "amin"))
    },
    "scatter-sub": _scatter("sum", sign=-1),
    # Products, layers and linear algebra
    "dot_general": _product,
    "conv_general_dilated": _convolution,
    **{
        f"reduce_window_{name}": _pool(op, filling)
        for name, op, filling in (("sum", "sum", 0), ("max", "amax", -math.inf), ("min", "amin", math.inf))
    },
    "svd": _svd,
    "eigh": lambda session, a, *, lower, **_: apply("eigh", a, UPLO="L" if lower else "U")[::-1],
    "qr": lambda session, a, *, pivoting, full_matrices, **_: (
        NotImplemented if pivoting else apply("qr", a, mode="complete" if full_matrices else "reduced")
    ),
    "cholesky": lambda session, a: unary("cholesky", a),
    "triangular_solve": _triangular_solve,
}


def _whole(op: str, count: int = 1) -> Steps:
    return lambda *operands: (
        apply(op, *operands)
        if len(operands) == count and all(is_floating(each.dtype) for each in operands)
        else NotImplemented
    )


# By the name of a function of JAX's that has no static arguments.
BY_NAME: dict[str, Steps] = {
    **{op: _whole(op) for op in ("silu", "relu", "relu6", "mish", "sinc", "det", "inv")},
    **{op: _whole(op, 2) for op in ("logaddexp", "hypot", "kron", "remainder")},
    "log_sigmoid": _whole("logsigmoid"),
    "softplus": lambda x: unary("softplus", x, threshold=math.inf) if is_floating(x.dtype) else NotImplemented,
    "expm": _whole("matrix_exp"),
    "solve": lambda a, b: apply("solve", a, b, vector=b.ndim == 1),
}
