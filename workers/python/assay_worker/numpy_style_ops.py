"""The entries that NumPy and jax.numpy share. `xp` is the module's name in generated source."""

from .program import Value, literal
from .table import (
    Call,
    Entry,
    Table,
    as_matrices,
    broadcast_first,
    by_operand_count,
    only,
    same_names,
    scalars_as_vectors,
    sliced,
    tensordot,
)

REDUCED = "{0}, axis={dim}, keepdims={keepdim}"

NUMBER_OPERANDS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("add", "sub", "rsub", "mul", "div", "pow", "remainder", "fmod", "atan2", "hypot"), (0, 1)),
    **dict.fromkeys(("maximum", "minimum", "fmax", "fmin", "copysign", "logaddexp"), (0, 1)),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), (0, 1)),
    **dict.fromkeys(("clamp_min", "clamp_max"), (1,)),
    **dict.fromkeys(("clamp", "where"), (1, 2)),
}


def transposed(matrix: Value) -> Value:
    return Value(f"{matrix}.mT", matrix.dtype, (*matrix.shape[:-2], matrix.shape[-1], matrix.shape[-2]))


def lstsq_results(xp: str, call: Call, expression: str) -> str:
    """PyTorch returns residuals only for some shapes and drivers. Where it has none, the library's are dropped."""
    call.statements.append(f"solution, residuals = {expression}")
    call.temporaries.extend(("solution", "residuals"))
    residuals = call.results[1]
    if 0 in residuals.shape:
        # An empty slice would stay in the graph, and the NaN slope of a zero residual's norm with it.
        return f"solution, {xp}.zeros({literal(residuals.shape)}, {literal(residuals.dtype)})"
    return "solution, residuals"


def _narrow(call: Call) -> str:
    start = call.attrs["start"]
    if start < 0:
        start += call.operands[0].shape[call.attrs["dim"]]
    return sliced(call.having(start=start, end=start + call.attrs["length"], step=1))


def _gather(xp: str) -> Entry:
    """PyTorch's index may be shorter than the operand on the other axes, and is not broadcast."""

    def write(call: Call) -> str:
        (x, index), axis = call.operands, call.attrs["dim"]
        cuts = [":" if at == axis or size == x.shape[at] else f":{size}" for at, size in enumerate(index.shape)]
        source = x.code if set(cuts) == {":"} else f"{x}[{', '.join(cuts)}]"
        return f"{xp}.take_along_axis({source}, {index}, axis={literal(axis)})"

    return scalars_as_vectors(write)


def _pad(xp: str) -> Entry:
    """PyTorch's list starts at the last axis and may stop early."""

    def write(call: Call) -> str:
        (x,), pad = call.operands, call.attrs["pad"]
        pairs = tuple(zip(pad[::2], pad[1::2], strict=True))[::-1]
        return f"{xp}.pad({x}, {literal(((0, 0),) * (x.rank - len(pairs)) + pairs)})" if x.rank else x.code

    return write


def _squeeze(xp: str) -> Entry:
    """PyTorch passes over an axis whose size is not 1."""

    def write(call: Call) -> str:
        (x,) = call.operands
        axes = tuple(axis for axis in call.attrs["dim"] if x.rank and x.shape[axis] == 1)
        return f"{xp}.squeeze({x}, {literal(axes)})"

    return write


def _solve(xp: str) -> Entry:
    def write(call: Call) -> str:
        a, b = call.operands
        left, vector = call.attrs["left"], call.attrs["vector"]
        if not left:
            a = transposed(a)
        if vector and b.rank == 1:
            return f"{xp}.linalg.solve({a}, {b})"
        if vector:
            return f"{xp}.linalg.solve({a}, {as_matrices(b.reshaped((*b.shape, 1)), a)})[..., 0]"
        if left:
            return f"{xp}.linalg.solve({a}, {as_matrices(b, a)})"
        return f"{xp}.linalg.solve({a}, {as_matrices(transposed(b), a)}).mT"

    return write


def _pinv(xp: str) -> Entry:
    def entry(call: Call) -> str:
        call.require(not call.attrs["atol"], "with an absolute cut-off")
        (a,) = call.operands
        # Each library has a default cut-off of its own, and the op has PyTorch's.
        default = f"{max(a.shape[-2:])} * {xp}.finfo({literal(a.dtype)}).eps"
        rtol = default if call.attrs["rtol"] is None else literal(call.attrs["rtol"])
        return f"{xp}.linalg.pinv({a}, rtol={rtol}, hermitian={literal(call.attrs['hermitian'])})"

    return entry


def _vander(xp: str) -> Entry:
    """These take one vector. Each row depends on one element alone, so a batch can be flattened."""

    def write(call: Call) -> str:
        (x,), shape = call.operands, call.result.shape
        if x.rank == 1:
            return f"{xp}.vander({x}, {shape[-1]}, increasing=True)"
        return f"{xp}.vander({x}.reshape(-1), {shape[-1]}, increasing=True).reshape({literal(shape)})"

    return write


def _ldexp(xp: str) -> Entry:
    def write(call: Call) -> str:
        call.require(call.operands[1].dtype.startswith("int"), "with a floating-point exponent")
        return call.write(xp + ".ldexp({0}, {1})")

    return write


def _many_axes(function: str) -> Entry:
    """PyTorch's size of -1, and its default axes, are spelt out."""

    def write(call: Call) -> str:
        (x,), sizes, axes = call.operands, call.attrs["s"], call.attrs["dim"]
        axes = axes or tuple(range(-len(sizes or x.shape), 0))
        sizes = sizes and tuple(
            call.result.shape[axis] if size == -1 else size for size, axis in zip(sizes, axes, strict=True)
        )
        call.require(call.op != "rfftn" or not sizes or call.attrs["s"][-1] != -1, "with a last size of -1")
        return call.having(s=sizes, dim=axes).write(function + "({0}, s={s}, axes={dim}, norm={norm})")

    return write


def shared_ops(xp: str) -> Table:
    renamed = {
        "acos": "arccos",
        "acosh": "arccosh",
        "asin": "arcsin",
        "asinh": "arcsinh",
        "atan": "arctan",
        "atanh": "arctanh",
        "atan2": "arctan2",
        "conj_physical": "conj",
        "neg": "negative",
        "sgn": "sign",
        "mul": "multiply",
        "div": "divide",
        "pow": "power",
        "eq": "equal",
        "ne": "not_equal",
        "lt": "less",
        "le": "less_equal",
        "gt": "greater",
        "ge": "greater_equal",
    }
    return {
        # Elementwise
        **{op: f"{xp}.{name}({{operands}})" for op, name in renamed.items()},
        **same_names(xp, "abs angle ceil conj cos cosh deg2rad exp exp2 expm1 floor frexp i0 imag log log10 log1p"),
        **same_names(xp, "log2 logical_not positive rad2deg real reciprocal sign sin sinc sinh sqrt square tan tanh"),
        **same_names(xp, "trunc remainder fmod maximum minimum fmax fmin hypot copysign logaddexp"),
        **same_names(xp, "logical_and logical_or where"),
        "frac": xp + ".modf({0})[0]",
        "round": xp + ".round({0}, {decimals})",
        "nan_to_num": xp + ".nan_to_num({0}, nan={nan}, posinf={posinf}, neginf={neginf})",
        "fill": xp + ".full_like({0}, {value})",
        "to": "{0}.astype({result_dtype})",
        "clamp": by_operand_count({1: xp + ".clip({0}, {min}, {max})", 3: xp + ".clip({operands})"}),
        "clamp_min": xp + ".clip({0}, {1}, None)",
        "clamp_max": xp + ".clip({0}, None, {1})",
        "add": only(xp + ".add({0}, {1})", alpha=1),
        "sub": only(xp + ".subtract({0}, {1})", alpha=1),
        "rsub": only(xp + ".subtract({1}, {0})", alpha=1),
        "ldexp": _ldexp(xp),
        # Reductions, and along axes
        **same_names(xp, "sum mean prod amax amin nansum nanmean", REDUCED),
        "vector_norm": f"{xp}.linalg.vector_norm({REDUCED}, ord={{ord}})",
        "matrix_norm": f"{xp}.linalg.norm({REDUCED}, ord={{ord}})",
        "norm": f"{xp}.linalg.norm({REDUCED}, ord={{ord}})",
        "cumsum": scalars_as_vectors(xp + ".cumsum({0}, axis={dim}, dtype={result_dtype})"),
        "cumprod": scalars_as_vectors(xp + ".cumprod({0}, axis={dim}, dtype={result_dtype})"),
        "vecdot": scalars_as_vectors(
            broadcast_first(f"{xp}.broadcast_to", xp + ".linalg.vecdot({0}, {1}, axis={dim})")
        ),
        "cross": broadcast_first(f"{xp}.broadcast_to", xp + ".linalg.cross({0}, {1}, axis={dim})"),
        **same_names(f"{xp}.fft", "fft ifft rfft irfft", "{0}, n={n}, axis={dim}, norm={norm}"),
        **{op: _many_axes(f"{xp}.fft.{op}") for op in ("fftn", "ifftn", "rfftn", "irfftn")},
        **{op: scalars_as_vectors(f"{xp}.{op}({REDUCED})") for op in ("argmax", "argmin")},
        # Structure
        **same_names(xp, "reshape broadcast_to", "{0}, {shape}"),
        "permute": xp + ".transpose({0}, {dims})",
        "transpose": scalars_as_vectors(xp + ".swapaxes({0}, {dim0}, {dim1})"),
        "narrow": _narrow,
        "slice": sliced,
        "stack": xp + ".stack([{operands}], axis={dim})",
        "cat": xp + ".concatenate([{operands}], axis={dim})",
        "diagonal": xp + ".diagonal({0}, offset={offset}, axis1={dim1}, axis2={dim2})",
        "flip": scalars_as_vectors(xp + ".flip({0}, {dims})"),
        **same_names(xp, "tril triu", "{0}, {diagonal}"),
        "gather": _gather(xp),
        "index_select": scalars_as_vectors(xp + ".take({0}, {1}, axis={dim})"),
        "pad": _pad(xp),
        "squeeze": _squeeze(xp),
        "unsqueeze": xp + ".expand_dims({0}, {dim})",
        # Contraction and linear algebra
        "matmul": xp + ".matmul({0}, {1})",
        "tensordot": tensordot(xp),
        **same_names(xp, "kron trace"),
        "multi_dot": xp + ".linalg.multi_dot([{operands}])",
        **same_names(f"{xp}.linalg", "svdvals inv det slogdet"),
        "svd": xp + ".linalg.svd({0}, full_matrices={full_matrices})",
        "qr": xp + ".linalg.qr({0}, mode={mode})",
        "solve": _solve(xp),
        "pinv": _pinv(xp),
        "pinverse": xp + ".linalg.pinv({0}, rtol={rcond})",
        "matrix_power": xp + ".linalg.matrix_power({0}, {n})",
        "cond": xp + ".linalg.cond({0}, {p})",
        "tensorinv": xp + ".linalg.tensorinv({0}, ind={ind})",
        "tensorsolve": xp + ".linalg.tensorsolve({0}, {1}, axes={dims})",
        "vander": _vander(xp),
    }
