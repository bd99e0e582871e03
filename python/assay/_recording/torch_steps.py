"""The steps for PyTorch's ops. An op that is not here, or whose mapping gives NotImplemented, is decomposed."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from .. import _core
from .._data import is_floating
from .._tensor import Tensor, constant
from . import steps, subscripts
from .session import Session
from .steps import apply, cast, in_any_dtype, reshaped, unary

if TYPE_CHECKING:
    from .torch_recorder import Tensors


def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


class Use:
    """One call of an op. Its arguments are attributes, under the names of its schema, with tensors as recorded ones."""

    def __init__(self, tensors: "Tensors", func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.tensors = tensors
        self.session: Session = tensors.session
        self.func: Any = func
        self.defaults = {each.name: each.default_value for each in func._schema.arguments}
        self.given: dict[str, Any] = self.defaults | dict(zip(self.defaults, args, strict=False)) | kwargs

    def __getattr__(self, name: str) -> Any:
        return self._recorded(self.given.get(name))

    def __getitem__(self, position: int) -> Any:
        return self._recorded(list(self.given.values())[position])

    def _recorded(self, item: Any) -> Any:
        if isinstance(item, list | tuple):
            return list(map(self._recorded, item))
        return self.tensors.read(item) if isinstance(item, torch.Tensor) else item

    def position(self, item: Any) -> Any:
        """An index: recorded if it depends on the inputs, and otherwise a NumPy array."""
        if item is None or self.tensors.is_recorded(item):
            return self._recorded(item)
        return self.tensors.elements(item)

    def attrs(self, op: str, *taken: str) -> dict[str, Any] | None:
        """The arguments that the op has under the same names. None if any other, `taken` aside, is not at default."""
        names = _core.op_named(op).attributes
        if any(isinstance(self.given.get(name), torch.Tensor | complex) for name in names if name not in taken):
            return None
        others = [name for name in self.given if name not in names and name not in taken]
        if any(
            isinstance(self.given[name], torch.Tensor) or self.given[name] != self.defaults[name] for name in others
        ):
            return None
        return {name: self.given[name] for name in names if self.given.get(name) is not None and name not in taken}

    def operand_names(self) -> list[str]:
        return [
            each.name
            for each in self.func._schema.arguments
            if "Tensor" in str(each.type) or each.name in NUMBER_OPERANDS
        ]

    def result_dtype(self) -> str:
        """What the op gives for operands of these dtypes."""

        def tiny(item: Any) -> Any:
            return torch.ones([1] * item.ndim, dtype=item.dtype) if isinstance(item, torch.Tensor) else item

        return name_of(self.func(**{name: tiny(each) for name, each in self.given.items()}).dtype)

    def widened(self) -> Tensor:
        """The first operand in the dtype that is asked for."""
        first: Tensor = self[0]
        return first if self.given.get("dtype") is None else cast(first, name_of(self.dtype))


Mapping = Callable[[Use], Any]
NUMBER_OPERANDS = ("self", "other", "exponent")


def _promoted(use: Use, names: Sequence[str], dtype: str = "") -> list[Any]:
    """These operands in their common dtype, or in the one given. Numbers stay numbers wherever that holds them."""
    given = [use.given[name] for name in names]
    if not dtype:
        dtype = name_of(
            torch.result_type(*given)
            if len(given) == 2
            else functools.reduce(torch.promote_types, (each.dtype for each in given))
        )
    operands = [getattr(use, name) for name in names]
    return [cast(each, dtype) if isinstance(each, Tensor) else each for each in operands]


def _elementwise(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        names = use.operand_names() + [name for name in ("min", "max") if op.startswith("clamp_") and name in use.given]
        names = list(dict.fromkeys(names))
        if (attrs := use.attrs(op, *names)) is None or any(use.given[name] is None for name in names):
            return NotImplemented
        operands = _promoted(use, names)
        dtype = next(each.dtype for each in operands if isinstance(each, Tensor))
        if not is_floating(dtype) and is_floating(wanted := use.result_dtype()):
            operands = _promoted(use, names, wanted)
        if dtype in ("float16", "bfloat16") and op in ("add", "sub", "rsub", "mul", "div", "pow"):
            # PyTorch does not round a number to 16 bits before it computes.
            operands = [cast(constant(each, "float32"), dtype) if _is_finer(each, dtype) else each for each in operands]
        return in_any_dtype(op, *operands, **attrs)

    return mapping


def _is_finer(number: Any, dtype: str) -> bool:
    return (
        isinstance(number, int | float)
        and math.isfinite(number)
        and torch.tensor(number, dtype=getattr(torch, dtype)).item() != number
    )


def _whole(op: str, results: Callable[[Any], Any] = lambda found: found, *ignored: str) -> Mapping:
    """For an op whose tensors are the table's operands, in order, and whose other arguments are its attributes."""

    def mapping(use: Use) -> Any:
        names = use.operand_names()
        attrs = use.attrs(op, *names, "dtype", *ignored)
        operands = [use.widened(), *(getattr(use, name) for name in names[1:])]
        while operands[-1] is None:
            operands.pop()
        if attrs is None or any(each is None for each in operands):
            return NotImplemented
        # An empty stride is PyTorch's way to leave it out.
        return results(
            in_any_dtype(
                op, *operands, **{name: each for name, each in attrs.items() if each != [] or name != "stride"}
            )
        )

    return mapping


def _with_status(found: Any) -> tuple[Any, ...]:
    results = found if isinstance(found, tuple) else (found,)
    return *results, torch.zeros(results[0].shape[:-2], dtype=torch.int32)


def _accumulating(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x = use.widened()
        x = x if is_floating(x.dtype) or use.dtype else cast(x, "int64")
        attrs = use.attrs(op, "self", "dtype")
        return NotImplemented if attrs is None else cast(in_any_dtype(op, x, **attrs), x.dtype)

    return mapping


def _extreme(value: str, place: str, pairwise: str) -> Mapping:
    def mapping(use: Use) -> Any:
        if "other" in use.given:
            return _elementwise(pairwise)(use)
        if "dim" not in use.given:
            return in_any_dtype(value, use[0])
        x = use[0]
        return tuple(in_any_dtype(op, x, dim=use.dim, keepdim=use.keepdim) for op in (value, place))

    return mapping


def _dispersion(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        correction = int(use.unbiased) if "unbiased" in use.given else 1 if use.correction is None else use.correction
        return unary(op, use[0], dim=use.dim, keepdim=bool(use.keepdim), correction=correction)

    return mapping


def _divided(use: Use) -> Any:
    if use.rounding_mode is None and "floor" not in use.func.__name__:
        return _elementwise("div")(use)
    a, b = _promoted(use, ["self", "other"])
    return steps.quotient(a, b, "fmod" if use.rounding_mode == "trunc" else "remainder")


def _clamped(use: Use) -> Any:
    names = ["self", *(name for name in ("min", "max") if use.given[name] is not None)]
    x, *bounds = _promoted(use, names, "" if len(names) == 2 else use.result_dtype())
    if not any(isinstance(each, Tensor) for each in bounds):
        return in_any_dtype("clamp", x, **dict(zip(names[1:], bounds, strict=True)))
    return in_any_dtype("clamp" if len(bounds) == 2 else f"clamp_{names[1]}", x, *bounds)


def _logit(use: Use) -> Any:
    if (use.eps or 0) <= 0.5:
        return _elementwise("logit")(use)
    # The bounds have crossed, and PyTorch tests the lower one first.
    x = _floating(use[0])
    return unary(
        "logit", steps.where(x < use.eps, steps.full((), use.eps, x.dtype), apply("clamp_max", x, 1 - use.eps))
    )


def _bilinear(use: Use) -> Any:
    left, right = (reshaped(each, (math.prod(each.shape[:-1]), each.shape[-1])) for each in (use[0], use[1]))
    found = steps.einsum([left, use.weight, right], [[0, 1], [2, 1, 3], [0, 3]], [0, 2])
    found = reshaped(found, (*use[0].shape[:-1], use.weight.shape[0]))
    return found if use.bias is None else found + use.bias


def _distances(use: Use) -> Any:
    differences = unary("unsqueeze", use[0], dim=-2) - unary("unsqueeze", use[1], dim=-3)
    return unary("vector_norm", differences, ord=use.p, dim=-1)


def _chosen(use: Use) -> Any:
    if "other" not in use.given:
        return NotImplemented
    dtype = name_of(torch.result_type(use.given["self"], use.given["other"]))
    sides = (
        cast(each, dtype) if isinstance(each, Tensor) else steps.full((), each, dtype) for each in (use[1], use[2])
    )
    return steps.where(steps.truth(use.condition), *sides)


def _logical(combine: Callable[..., Tensor], needs_booleans: bool = False) -> Mapping:
    def mapping(use: Use) -> Any:
        operands = [
            each if isinstance(each, Tensor) else constant(each) for each in map(use.__getattr__, use.operand_names())
        ]
        if needs_booleans and any(each.dtype != "bool" for each in operands):
            return NotImplemented
        return combine(*map(steps.truth, operands))

    return mapping


def _any_or_all(is_all: bool) -> Mapping:
    def mapping(use: Use) -> Any:
        x = steps.truth(use[0])
        if use.dim == []:
            found = x
        else:
            count = steps.counted(~x if is_all else x, use.dim, bool(use.keepdim))
            found = count == 0 if is_all else count > 0
        return cast(found, "uint8") if use[0].dtype == "uint8" else found

    return mapping


def _joined(use: Use) -> Any:
    dtype = name_of(functools.reduce(torch.promote_types, (each.dtype for each in use.given["tensors"])))
    parts = [cast(each, dtype) for each in use.__getattr__("tensors")]
    if use.func.__name__.startswith("stack"):
        return apply("stack", *parts, dim=use.dim)
    # An empty vector may stand beside tensors of any shape.
    parts = [each for each in parts if each.shape != (0,)]
    return apply("cat", *parts, dim=use.dim) if parts else steps.full([0], 0, dtype)


def _added_product(use: Use) -> Any:
    product = in_any_dtype("matmul", use[1], use[2])
    product = product if use.alpha == 1 else product * use.alpha
    return product if use.beta == 0 else product + (use[0] if use.beta == 1 else use[0] * use.beta)


def _einsum(use: Use) -> Any:
    path = None if use.path is None else list(zip(use.path[::2], use.path[1::2], strict=True))
    return in_any_dtype("einsum", *use[1], equation=use.equation, path=path)


def _padded(use: Use) -> Any:
    x, pad = use[0], use[1]
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + list(zip(pad[::2], pad[1::2], strict=True))[::-1]
    kind = use.mode or use.func.__name__
    mode = next(
        (mode for stem, mode in (("refl", "reflect"), ("repl", "edge"), ("circ", "wrap")) if kind.startswith(stem)),
        None,
    )
    return steps.padded_by_mode(x, widths, mode) if mode else steps.padded(x, widths, use.value or 0)


def _rolled(use: Use) -> Any:
    x = use[0]
    return (
        subscripts.rolled(x, use.shifts, use.dims)
        if use.dims
        else reshaped(subscripts.rolled(steps.flat(x), use.shifts, [0]), x.shape)
    )


def _repeated(use: Use) -> Any:
    if "self" not in use.given:
        return NotImplemented
    x, counts = use[0], use.given["repeats"]
    counts = counts if isinstance(counts, int) else use.tensors.elements(counts)
    return (
        subscripts.repeated(steps.flat(x), counts, 0)
        if use.dim is None or not x.ndim
        else subscripts.repeated(x, counts, use.dim)
    )


def _at_least_1d(x: Tensor) -> Tensor:
    return x if x.ndim else reshaped(x, [1])


def _by_index(op: str, **fixed: Any) -> Mapping:
    """For the ops that read or write along `dim`. PyTorch lets each operand have rank 0."""

    def mapping(use: Use) -> Any:
        x, index = _at_least_1d(use[0]), _at_least_1d(use.index)
        if op == "gather" and not index.numel():
            return steps.full(use.index.shape, 0, x.dtype)
        if op in ("gather", "index_select"):
            found = apply(op, x, index, dim=use.dim)
            return reshaped(found, use.index.shape) if op == "gather" else found if use[0].ndim else reshaped(found, ())
        source = use[3]
        if not isinstance(source, Tensor) or use.func.__name__.startswith("index_fill"):
            shape = (
                index.shape
                if op.startswith("scatter")
                else [index.numel() if axis == use.dim % x.ndim else size for axis, size in enumerate(x.shape)]
            )
            source = steps.full(shape, source, x.dtype)
        source = _at_least_1d(source if use.alpha in (None, 1) else source * use.alpha)
        name, attrs = op, fixed
        if use.reduce is not None:
            reduce = {"add": "sum", "multiply": "prod"}.get(use.reduce, use.reduce)
            name, attrs = "scatter_reduce", {"reduce": reduce, "include_self": use.include_self is not False}
        if op == "index_reduce":
            index = steps.broadcast(
                reshaped(index, [index.numel(), *[1] * (x.ndim - use.dim % x.ndim - 1)]), source.shape
            )
        return (
            reshaped(in_any_dtype(name, x, index, source, dim=use.dim, **attrs), use[0].shape)
            if index.numel()
            else use[0]
        )

    return mapping


def _masked_selection(use: Use) -> Any:
    shape = np.broadcast_shapes(use[0].shape, use.mask.shape)
    x, mask = (reshaped(steps.broadcast(each, shape), [math.prod(shape)]) for each in (use[0], use.mask))
    return subscripts.looked_up(use.session, x, [mask])


def _masked_scatter(use: Use) -> Any:
    shape = np.broadcast_shapes(use[0].shape, use.mask.shape)
    x, mask = (reshaped(steps.broadcast(each, shape), [math.prod(shape)]) for each in (use[0], use.mask))
    places = np.flatnonzero(mask.elements())
    source = steps.narrowed(steps.flat(use.source), 0, 0, len(places))
    return reshaped(subscripts.written(use.session, x, [places], source), shape)


def _one_hot(use: Use) -> Any:
    x = use[0]
    count = use.num_classes if use.num_classes >= 0 else int(unary("amax", x)) + 1
    use.session.index_uses.append((x.value, count))
    return cast(reshaped(x, (*x.shape, 1)) == steps.counting(count), "int64")


def _convolution(use: Use) -> Any:
    operands = [each for each in (use.input, use.weight, use.bias) if each is not None]
    attrs = {name: use.given[name] for name in ("stride", "padding", "dilation", "groups")}
    if use.transposed:
        return apply(f"conv_transpose{use.weight.ndim - 2}d", *operands, output_padding=use.output_padding, **attrs)
    return apply(f"conv{use.weight.ndim - 2}d", *operands, **attrs)


def _convolution_if_counted(op: str) -> Mapping:
    return lambda use: NotImplemented if isinstance(use.padding, str) else _whole(op)(use)


def _places_of_maxima(x: Tensor, windows: Sequence[Any]) -> Tensor:
    """`windows` has a matrix for each pooled axis, with the places in each window."""
    pooled = x.shape[-len(windows) :]
    both = [x, steps.broadcast(reshaped(steps.counting(math.prod(pooled)), pooled), x.shape)]
    for axis, inside in enumerate(windows, x.ndim - len(windows)):
        both = [steps.moved(steps.selected(each, axis, constant(inside)), [axis + 1], each.ndim) for each in both]
    patches, places = (reshaped(each, (*each.shape[: x.ndim], math.prod(each.shape[x.ndim :]))) for each in both)
    return reshaped(apply("gather", places, unary("argmax", patches, dim=-1, keepdim=True), dim=-1), places.shape[:-1])


def _pooled_with_places(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x, values, axes, windows = use[0], _whole(op)(use), int(op[-2]), []
        names = ("kernel_size", "stride", "padding", "dilation")
        sizes = (np.broadcast_to(use.given[name] or use.kernel_size, axes).tolist() for name in names)
        for axis, (size, stride, padding, dilation) in enumerate(zip(*sizes, strict=True), -axes):
            inside = np.arange(values.shape[axis])[:, None] * stride - padding + dilation * np.arange(size)
            # A place in the padding repeats one of the window's own.
            first = inside[np.arange(len(inside)), (inside >= 0).argmax(1)][:, None]
            windows.append(np.where((inside >= 0) & (inside < x.shape[axis]), inside, first))
        return values, _places_of_maxima(x, windows)

    return mapping


def _adaptive_with_places(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x, values, windows = use[0], _whole(op)(use), []
        for axis in range(-int(op[-2]), 0):
            edges = np.arange(values.shape[axis] + 1)[:, None] * x.shape[axis] / values.shape[axis]
            starts, ends = np.floor(edges[:-1]).astype(int), np.ceil(edges[1:]).astype(int)
            windows.append(np.minimum(starts + np.arange((ends - starts).max()), ends - 1))
        return values, _places_of_maxima(x, windows)

    return mapping


def _affine(use: Use, shape: Sequence[int]) -> list[Tensor]:
    x = use[0]
    weight = steps.full(shape, 1, x.dtype) if use.weight is None and use.bias is not None else use.weight
    return [each for each in (weight, use.bias) if each is not None]


def _normalised(op: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x = use[0]
        attrs = {name: use.given[name] for name in _core.op_named(op).attributes if use.given.get(name) is not None}
        found = apply(op, x, *_affine(use, use.normalized_shape or x.shape[1:2]), **attrs)
        return cast(found, x.dtype)

    return mapping


def _batch_normalised(use: Use) -> Any:
    """Running statistics are not updated, since the result does not show them."""
    x, is_instance = use[0], "use_input_stats" in use.given
    affine = _affine(use, x.shape[1:2])
    if use.training or use.use_input_stats:
        found = (
            apply("instance_norm", x, *affine, eps=use.eps)
            if is_instance
            else apply("batch_norm", x, *affine, training=True, eps=use.eps)
        )
    else:
        found = apply("batch_norm", x, use.running_mean, use.running_var, *affine, eps=use.eps)
    return cast(found, x.dtype)


def _attention(use: Use) -> Any:
    if use.dropout_p:
        use.session.lack("attention with dropout draws random numbers")
    operands = [each for each in (use.query, use.key, use.value, use.attn_mask) if each is not None]
    if len(operands) == 4:
        operands[3] = reshaped(operands[3], (1,) * (2 - operands[3].ndim) + operands[3].shape)
    attrs = {"is_causal": use.is_causal, "scale": use.scale, "enable_gqa": use.enable_gqa}
    return apply("scaled_dot_product_attention", *operands, **attrs)


def _interpolated(mode: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x, factors = use[0], use.scale_factors or [use.given[name] for name in use.given if name.startswith("scales")]
        attrs = {"mode": mode, "align_corners": bool(use.align_corners)}
        if not any(factors):
            return in_any_dtype("interpolate", x, size=use.output_size, **attrs)
        if len(set(factors)) == 1 and not use.output_size:
            return in_any_dtype("interpolate", x, scale_factor=factors[0], **attrs)
        sizes = [extent * (factor or math.nan) for extent, factor in zip(x.shape[2:], factors, strict=True)]
        is_whole = all(each.is_integer() for each in sizes) and list(use.output_size or sizes) == sizes
        return in_any_dtype("interpolate", x, size=list(map(int, sizes)), **attrs) if is_whole else NotImplemented

    return mapping


def _loss(op: str, *weights: str) -> Mapping:
    def mapping(use: Use) -> Any:
        x, target = use[0], use.target
        attrs = {name: use.given[name] for name in _core.op_named(op).attributes} | {
            "reduction": ("none", "mean", "sum")[use.reduction]
        }
        if op in ("cross_entropy", "nll_loss") and is_floating(target.dtype):
            return NotImplemented
        more = [getattr(use, name) for name in weights]
        while more and more[-1] is None:
            more.pop()
        return apply(op, x, target, *(steps.full((), 1, x.dtype) if each is None else each for each in more), **attrs)

    return mapping


def _plane_transform(op: str) -> Mapping:
    return lambda use: unary(op, _floating(use[0]), s=use.s, dim=use.dim, norm=use.norm or "backward")


def _floating(x: Tensor) -> Tensor:
    return x if is_floating(x.dtype) else cast(x, "float32")


def _transform(op: str) -> Mapping:
    return lambda use: unary(op, _floating(use[0]), n=use.n, dim=use.dim, norm=use.norm or "backward")


def _raw_transform(use: Use) -> Any:
    """The three that the other transforms are made of. Their `normalization` divides by 1, √n or n."""
    kind = use.func.__name__.partition(".")[0]
    is_forward = kind == "_fft_r2c" or bool(use.forward)
    norm = ("backward", "ortho", "forward")[use.normalization if is_forward else 2 - use.normalization]
    if kind == "_fft_c2r":
        sizes = [*(use[0].shape[axis] for axis in use.dim[:-1]), use.last_dim_size]
        return unary("irfftn", use[0], s=sizes, dim=use.dim, norm=norm)
    op = "rfftn" if use.onesided else "fftn" if is_forward else "ifftn"
    return unary(op, use[0], dim=use.dim, norm=norm) if use.dim else use[0]


def _svd(use: Use) -> Any:
    if use.compute_uv:
        return apply("svd", use[0], full_matrices=use.full_matrices)
    empty = steps.full([0], 0, use[0].dtype)
    return empty, unary("svdvals", use[0]), empty


def _qr(use: Use) -> Any:
    q, r = apply("qr", use[0], mode="reduced" if use.mode == "r" else use.mode)
    return steps.full([0], 0, q.dtype) if use.mode == "r" else q, r


def _lstsq(use: Use) -> Any:
    if use.rcond is not None:
        return NotImplemented
    a = use[0]
    values = unary("svdvals", a) if use.driver in ("gelsd", "gelss") else steps.full([0], 0, a.real.dtype)
    cut = max(a.shape[-2:]) * torch.finfo(getattr(torch, a.dtype)).eps
    every = unary("svdvals", a)
    rank = (
        steps.full([0], 0, "int64") if use.driver == "gels" else steps.counted(every > cut * every[..., :1], -1, False)
    )
    return *apply("lstsq", a, use[1], driver=use.driver), rank, values


def _solved(use: Use) -> Any:
    return apply("solve", use[0], use[1], left=use.left)


def _sorted_search(use: Use) -> Any:
    bounds, x = (use.boundaries, use.__getattr__("self")) if "boundaries" in use.given else (use[0], use[1])
    if use.sorter is not None:
        bounds = apply("gather", bounds, use.sorter, dim=-1)
    x = x if isinstance(x, Tensor) else constant(x)
    bounds, own = (
        reshaped(bounds, (*bounds.shape[:-1], *[1] * (bounds.ndim > 1), bounds.shape[-1])),
        reshaped(x, (*x.shape, 1)),
    )
    is_before = ~(bounds > own) if use.right or use.side == "right" else ~(bounds >= own)
    return cast(steps.counted(is_before, -1, False), "int32" if use.out_int32 else "int64")


def _kth(use: Use) -> Any:
    x, is_flat = _at_least_1d(use[0]), "dim" not in use.given
    x, axis = (steps.flat(x), 0) if is_flat else (x, use.dim)
    if use.k is None:
        # A lane with a NaN has that for its median, and NaN sorts last.
        has_nan = steps.counted(steps.is_nan(x), axis, True) > 0
        place = steps.where(has_nan, steps.full((), x.shape[axis] - 1, "int64"), (x.shape[axis] - 1) // 2)
    else:
        place = steps.full([1 if at == axis % x.ndim else size for at, size in enumerate(x.shape)], use.k - 1, "int64")
    found = [apply("gather", each, place, dim=axis) for each in in_any_dtype("sort", x, dim=axis)]
    found = found if use.keepdim and use[0].ndim else [unary("squeeze", each, dim=axis) for each in found]
    return found[0] if is_flat else tuple(found)


def _running_extreme(op: str) -> Mapping:
    """By doubling, with the later element winning a tie, as in PyTorch."""

    def mapping(use: Use) -> Any:
        x = _at_least_1d(use[0])
        axis, reach = use.dim % x.ndim, 1
        places = steps.broadcast(steps.counting(x.shape[axis], axis, x.ndim), x.shape)
        while reach < x.shape[axis]:
            earlier = constant(np.maximum(np.arange(x.shape[axis]) - reach, 0))
            before, its_place = (steps.selected(each, axis, earlier) for each in (x, places))
            stays = in_any_dtype(op, x, before) | steps.is_nan(x)
            x, places, reach = steps.where(stays, x, before), steps.where(stays, places, its_place), 2 * reach
        return reshaped(x, use[0].shape), reshaped(places, use[0].shape)

    return mapping


def _renamed(make: Callable[[str], Mapping], prefix: str, ops: str) -> dict[str, Mapping]:
    return {prefix + op: make(op) for op in ops.split()}


def _for_each_rank(make: Callable[[str], Mapping], *stems: str) -> dict[str, Mapping]:
    return {f"{stem}{axes}d": make(f"{stem}{axes}d") for stem in stems for axes in (1, 2, 3)}


MAPPINGS: dict[str, Mapping] = {
    # Elementwise
    **_renamed(_elementwise, "", "abs acos acosh angle asin asinh atan atanh ceil cos cosh deg2rad digamma erf erfc"),
    **_renamed(_elementwise, "", "erfinv exp exp2 expm1 floor frac i0 lgamma log log10 log1p log2 neg rad2deg sgn"),
    **_renamed(_elementwise, "", "reciprocal rsqrt sigmoid sign sin sinc sinh sqrt square tan tanh trunc round"),
    **_renamed(_elementwise, "", "polygamma mvlgamma nan_to_num relu relu6 selu silu mish gelu hardsigmoid hardswish"),
    **_renamed(_elementwise, "", "hardtanh hardshrink softshrink softplus leaky_relu celu elu threshold conj_physical"),
    **_renamed(_elementwise, "", "add sub rsub mul pow float_power remainder fmod maximum minimum fmax fmin atan2"),
    **_renamed(_elementwise, "", "clamp_min clamp_max hypot copysign logaddexp xlogy eq ne lt le gt ge complex polar"),
    **_renamed(_elementwise, "special_", "entr erfcx i0e i1 i1e log_ndtr ndtr ndtri xlog1py"),
    "log_sigmoid": _elementwise("logsigmoid"),
    "_conj_physical": _elementwise("conj_physical"),
    "ldexp": lambda use: apply("ldexp", *_promoted(use, ["self", "other"], use.result_dtype())),
    "rrelu": lambda use: NotImplemented if use.training else unary("rrelu", use[0], lower=use.lower, upper=use.upper),
    "prelu": _whole("prelu"),
    "logit": _logit,
    "frexp": _whole("frexp"),
    "div": _divided,
    "floor_divide": _divided,
    "clamp": _clamped,
    "where": _chosen,
    "masked_fill": lambda use: steps.where(use.mask, steps.full((), use.value, use[0].dtype), use[0]),
    "isnan": lambda use: steps.is_nan(use[0]),
    "isinf": lambda use: steps.is_infinite(use[0]),
    "signbit": lambda use: (
        (
            apply("copysign", steps.full((), 1, use[0].dtype), use[0])
            if is_floating(use[0].dtype)
            else cast(use[0], "int64")
        )
        < 0
    ),
    **{
        f"{kind}_{name}": _logical(combine, needs_booleans=kind == "bitwise")
        for kind in ("logical", "bitwise")
        for name, combine in steps.LOGIC.items()
    },
    # Copies
    "clone": lambda use: use[0],
    "lift_fresh_copy": lambda use: use[0],
    "_to_copy": Use.widened,
    "copy": lambda use: steps.broadcast(cast(use.src, name_of(use.given["self"].dtype)), use.given["self"].shape),
    "fill": lambda use: steps.full(use.given["self"].shape, use.value, name_of(use.given["self"].dtype)),
    "zero": lambda use: steps.full(use.given["self"].shape, 0, name_of(use.given["self"].dtype)),
    # Reductions, and along axes
    **_renamed(_accumulating, "", "sum prod nansum cumsum cumprod"),
    **_renamed(_whole, "", "mean nanmean amax amin argmax argmin softmax log_softmax logcumsumexp sort argsort"),
    **_renamed(_whole, "linalg_", "vector_norm matrix_norm norm vecdot cross"),
    "logsumexp": lambda use: unary("logsumexp", _floating(use[0]), dim=use.dim, keepdim=use.keepdim),
    "_softmax": _whole("softmax"),
    "_log_softmax": _whole("log_softmax"),
    "topk": _whole("topk", lambda found: found, "sorted"),
    "max": _extreme("amax", "argmax", "maximum"),
    "min": _extreme("amin", "argmin", "minimum"),
    **_renamed(_dispersion, "", "var std"),
    "any": _any_or_all(is_all=False),
    "all": _any_or_all(is_all=True),
    "kthvalue": _kth,
    "median": _kth,
    "cummax": _running_extreme("ge"),
    "cummin": _running_extreme("le"),
    "searchsorted": _sorted_search,
    "bucketize": _sorted_search,
    **_renamed(_transform, "fft_", "fft ifft rfft irfft"),
    **{f"fft_{stem}{end}": _plane_transform(f"{stem}n") for stem in ("fft", "ifft", "rfft", "irfft") for end in "n2"},
    **dict.fromkeys(("_fft_r2c", "_fft_c2c", "_fft_c2r"), _raw_transform),
    # Structure and indices
    **_renamed(_whole, "", "flip tril triu diag_embed"),
    "cat": _joined,
    "stack": _joined,
    "roll": _rolled,
    "repeat": lambda use: subscripts.tiled(use[0], use.repeats),
    "repeat_interleave": _repeated,
    **dict.fromkeys(("pad", "constant_pad_nd"), _padded),
    **_for_each_rank(lambda _: _padded, "reflection_pad", "replication_pad"),
    **_renamed(
        _by_index, "", "gather index_select scatter scatter_add scatter_reduce index_add index_copy index_reduce"
    ),
    "index_fill": _by_index("index_copy"),
    **dict.fromkeys(
        ("index", "_unsafe_index"),
        lambda use: subscripts.looked_up(use.session, use[0], list(map(use.position, use.given["indices"]))),
    ),
    **dict.fromkeys(
        ("index_put", "_index_put_impl", "_unsafe_index_put"),
        lambda use: subscripts.written(
            use.session, use[0], list(map(use.position, use.given["indices"])), use[2], use.accumulate
        ),
    ),
    "masked_select": _masked_selection,
    "masked_scatter": _masked_scatter,
    "one_hot": _one_hot,
    "embedding": lambda use: (
        NotImplemented
        if use.scale_grad_by_freq
        else apply("embedding", use.indices, use.weight, padding_idx=None if use.padding_idx < 0 else use.padding_idx)
    ),
    # Products
    **dict.fromkeys(("matmul", "mm", "bmm", "mv", "dot"), lambda use: in_any_dtype("matmul", use[0], use[1])),
    **dict.fromkeys(("addmm", "addmv", "baddbmm"), _added_product),
    "addbmm": lambda use: (
        steps.einsum([use[1], use[2]], [[0, 1, 2], [0, 2, 3]], [1, 3]) * use.alpha
        + (use[0] * use.beta if use.beta else 0)
    ),
    "vdot": lambda use: in_any_dtype("vecdot", use[0], use[1]),
    "einsum": _einsum,
    "bilinear": _bilinear,
    "cdist": _distances,
    "linalg_multi_dot": lambda use: in_any_dtype("multi_dot", *use[0]),
    **_renamed(_whole, "", "linear tensordot kron"),
    "trace": _accumulating("trace"),
    # Layers and losses
    **_for_each_rank(_convolution_if_counted, "conv", "conv_transpose"),
    **dict.fromkeys(("convolution", "_convolution"), _convolution),
    **_for_each_rank(_whole, "max_pool", "avg_pool", "adaptive_avg_pool"),
    **{f"max_pool{axes}d_with_indices": _pooled_with_places(f"max_pool{axes}d") for axes in (1, 2, 3)},
    **_for_each_rank(_adaptive_with_places, "adaptive_max_pool"),
    **_renamed(_normalised, "", "layer_norm rms_norm group_norm"),
    **dict.fromkeys(("batch_norm", "instance_norm"), _batch_normalised),
    "scaled_dot_product_attention": _attention,
    **{f"upsample_nearest{axes}d": _interpolated("nearest") for axes in (1, 2, 3)},
    **{f"_upsample_nearest_exact{axes}d": _interpolated("nearest-exact") for axes in (1, 2, 3)},
    **{
        f"upsample_{mode}{axes}d": _interpolated(mode)
        for mode, axes in (("linear", 1), ("bilinear", 2), ("bicubic", 2), ("trilinear", 3))
    },
    **_renamed(_loss, "", "mse_loss l1_loss smooth_l1_loss huber_loss kl_div"),
    "cross_entropy_loss": _loss("cross_entropy", "weight"),
    **dict.fromkeys(("nll_loss", "nll_loss2d", "nll_loss_nd"), _loss("nll_loss", "weight")),
    "binary_cross_entropy": _loss("binary_cross_entropy", "weight"),
    "binary_cross_entropy_with_logits": _loss("binary_cross_entropy_with_logits", "weight", "pos_weight"),
    # Linear algebra
    **_renamed(_whole, "linalg_", "svdvals eig eigvals eigh eigvalsh inv det slogdet lu lu_factor lu_solve cholesky"),
    **_renamed(_whole, "linalg_", "solve_triangular pinv matrix_exp matrix_power cond tensorinv tensorsolve vander"),
    **_renamed(_whole, "linalg_", "householder_product"),
    **_renamed(_whole, "", "cholesky cholesky_inverse cholesky_solve pinverse"),
    **{f"linalg_{op}_ex": _whole(op, _with_status, "check_errors") for op in ("inv", "cholesky", "lu_factor")},
    "linalg_solve": _solved,
    "linalg_solve_ex": lambda use: (_solved(use), _with_status(use[0])[1]),
    "linalg_svd": _whole("svd"),
    "_linalg_svd": _svd,
    "linalg_qr": _qr,
    "linalg_lstsq": _lstsq,
}

# Views that the table has ops for.
VIEW_MAPPINGS: dict[str, Mapping] = {
    "diagonal": lambda use: unary("diagonal", use[0], offset=use.offset, dim1=use.dim1, dim2=use.dim2),
    "unfold": lambda use: reshaped(
        unary("unfold", _at_least_1d(use[0]), dimension=use.dimension, size=use.size, step=use.step),
        use.func(*use.given.values()).shape,
    ),
    "slice": lambda use: use[0][(slice(None),) * (use.dim % use[0].ndim) + (slice(use.start, use.end, use.step),)],
    "real": lambda use: use[0].real if "complex" in use[0].dtype else use[0],
    "imag": lambda use: use[0].imag,
}
