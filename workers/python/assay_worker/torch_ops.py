"""PyTorch's op table."""

import math

from .einsum import pair_by_pair
from .program import Value, joined, literal
from .table import (
    Call,
    Entry,
    Table,
    as_matrices,
    broadcast_first,
    by_operand_count,
    keyword_names,
    only,
    per_axis,
    same_names,
    sliced,
    tensordot,
    with_keywords,
)


def _reduction(function: str, options: str = "") -> Entry:
    # Some reductions reject an empty list of axes. All take axis 0 of a scalar.
    template = function + "({0}, dim={dim}, keepdim={keepdim}" + options + ")"
    return lambda call: call.having(dim=call.attrs["dim"] or (0,)).write(template)


def _prod(call: Call) -> str:
    """torch.prod takes one axis or all of them."""
    (x,), axes = call.operands, call.attrs["dim"]
    if len(axes) == 1:
        return call.having(dim=axes[0]).write("torch.prod({0}, {dim}, keepdim={keepdim})")
    if len(axes) == x.rank:
        return Value(f"torch.prod({x})", call.result.dtype, ()).reshaped(call.result.shape).code
    kept = tuple(axis for axis in range(x.rank) if axis not in axes)
    merged = (*call.result.shape, math.prod(x.shape[axis] for axis in axes))
    return f"torch.prod({x}.permute({literal(kept + axes)}).reshape({literal(merged)}), -1)"


def _solve(call: Call) -> str:
    """PyTorch infers from the shapes whether the right-hand side holds vectors. The program states it."""
    a, b = call.operands
    template = "torch.linalg.solve({0}, {1}, left={left})"
    seen_as_vector = b.rank == 1 or b.shape == a.shape[:-1]
    if call.attrs["vector"] and not call.attrs["left"]:
        return call.on(a, as_matrices(b.reshaped((*b.shape[:-1], 1, b.shape[-1])), a)).write(template + "[..., 0, :]")
    if call.attrs["vector"] == seen_as_vector:
        return call.write(template)
    if seen_as_vector:
        return call.on(a, as_matrices(b, a)).write(template)
    return call.on(a, as_matrices(b.reshaped((*b.shape, 1)), a)).write(template + "[..., 0]")


def _contiguous(call: Call) -> str:
    return call.write("{0}.resolve_conj().contiguous()" if call.result.is_complex else "{0}.contiguous()")


def _sliding(op: str) -> Entry:
    """Not every function takes one size for several axes."""

    def write(call: Call) -> str:
        sizes = ("kernel_size", "stride", "padding", "output_padding", "dilation", "output_size")
        attrs = {name: per_axis(call.attrs[name], int(op[-2])) for name in sizes if call.attrs.get(name) is not None}
        return call.having(**attrs).write(with_keywords(f"F.{op}"))

    return write


def _batch_norm(call: Call) -> str:
    x, *others = call.operands
    statistics = "None, None, " if call.attrs["training"] else ""
    return call.write(with_keywords("F.batch_norm", f"{x}, {statistics}{joined(others)}".removesuffix(", ")))


def _interpolate(call: Call) -> str:
    size = call.attrs["size"] and per_axis(call.attrs["size"], call.result.rank - 2)
    corners = None if call.attrs["mode"].startswith("nearest") else call.attrs["align_corners"]
    return call.having(size=size, align_corners=corners).write(with_keywords("F.interpolate"))


def _weighted_loss(call: Call) -> str:
    """PyTorch has no derivative by a loss's weights, and refuses those that ask for one."""
    weights = [
        f"{name}={each}.detach()" for name, each in zip(("weight", "pos_weight"), call.operands[2:], strict=False)
    ]
    return call.write(with_keywords(f"F.{call.op}", joined([*call.operands[:2], *weights])))


def _embedding(call: Call) -> str:
    # It documents only the gradient of the padding row, and forward mode treats that row like any other.
    call.require(not call.has_tangents or call.attrs["padding_idx"] is None, "with padding_idx in forward mode")
    return call.write(with_keywords("F.embedding"))


def _after_first(function: str, arguments: str) -> Entry:
    """For a function that has these arguments between its first operand and the others."""
    return lambda call: call.write(
        f"{function}({joined([call.operands[0], arguments, *call.operands[1:]])}, eps={{eps}})"
    )


SLIDING = ("conv", "conv_transpose", "max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool")

OPS: Table = {
    # Layers and losses
    **{f"{stem}{axes}d": _sliding(f"{stem}{axes}d") for stem in SLIDING for axes in (1, 2, 3)},
    **keyword_names("F", "linear scaled_dot_product_attention hardswish"),
    **keyword_names("F", "mse_loss l1_loss smooth_l1_loss huber_loss kl_div"),
    **dict.fromkeys(("cross_entropy", "nll_loss"), _weighted_loss),
    **dict.fromkeys(("binary_cross_entropy", "binary_cross_entropy_with_logits"), _weighted_loss),
    "embedding": _embedding,
    "batch_norm": _batch_norm,
    "group_norm": _after_first("F.group_norm", "{num_groups}"),
    "instance_norm": _after_first("F.instance_norm", "None, None"),
    "interpolate": _interpolate,
    # Ordering, and writing through an index
    **keyword_names("torch", "sort argsort topk argmax argmin"),
    **same_names("torch", "scatter scatter_add index_add index_copy", "{0}, {dim}, {1}, {2}"),
    "scatter_reduce": "torch.scatter_reduce({0}, {dim}, {1}, {2}, {reduce}, include_self={include_self})",
    "index_fill": "torch.index_fill({0}, {dim}, {1}, {value})",
    # Elementwise, one operand
    **same_names("torch", "abs acos acosh angle asin asinh atan atanh ceil conj conj_physical cos cosh deg2rad"),
    **same_names("torch", "digamma erf erfc erfinv exp exp2 expm1 floor frac frexp i0 imag lgamma log log10 log1p"),
    **same_names("torch", "log2 logical_not neg positive rad2deg real reciprocal rsqrt sgn sigmoid sign sin sinc"),
    **same_names("torch", "sinh sqrt square tan tanh trunc"),
    **same_names("torch.special", "entr erfcx i0e i1 i1e log_ndtr ndtr ndtri"),
    **same_names("F", "hardsigmoid logsigmoid mish relu relu6 selu silu softsign tanhshrink"),
    "round": only("torch.round({0})", decimals=0, otherwise="torch.round({0}, decimals={decimals})"),
    "logit": "torch.logit({0}, eps={eps})",
    "polygamma": "torch.polygamma({n}, {0})",
    "mvlgamma": "torch.mvlgamma({0}, {p})",
    "nan_to_num": "torch.nan_to_num({0}, nan={nan}, posinf={posinf}, neginf={neginf})",
    "fill": "torch.fill({0}, {value})",
    "elu": "F.elu({0}, alpha={alpha})",
    "celu": "F.celu({0}, alpha={alpha})",
    "leaky_relu": "F.leaky_relu({0}, negative_slope={negative_slope})",
    "softplus": "F.softplus({0}, beta={beta}, threshold={threshold})",
    "hardtanh": "F.hardtanh({0}, min_val={min_val}, max_val={max_val})",
    "hardshrink": "F.hardshrink({0}, lambd={lambd})",
    "softshrink": "F.softshrink({0}, lambd={lambd})",
    "threshold": "F.threshold({0}, {threshold}, {value})",
    "rrelu": "F.rrelu({0}, lower={lower}, upper={upper}, training=False)",
    "gelu": "F.gelu({0}, approximate={approximate})",
    "to": lambda call: f"{call.operands[0]}.to(torch.{call.result.dtype})",
    "clamp": by_operand_count({1: "torch.clamp({0}, min={min}, max={max})", 3: "torch.clamp({operands})"}),
    # Elementwise, several operands
    **same_names("torch", "mul div pow float_power remainder fmod maximum minimum fmax fmin clamp_min clamp_max"),
    **same_names("torch", "atan2 hypot copysign ldexp logaddexp xlogy complex polar"),
    **same_names("torch", "eq ne lt le gt ge logical_and logical_or where"),
    "add": only("torch.add({0}, {1})", alpha=1, otherwise="torch.add({0}, {1}, alpha={alpha})"),
    "sub": only("torch.sub({0}, {1})", alpha=1, otherwise="torch.sub({0}, {1}, alpha={alpha})"),
    "rsub": only("torch.rsub({0}, {1})", alpha=1, otherwise="torch.rsub({0}, {1}, alpha={alpha})"),
    "xlog1py": "torch.special.xlog1py({0}, {1})",
    "prelu": "F.prelu({0}, {1})",
    # Reductions
    **{op: _reduction(f"torch.{op}") for op in ("sum", "mean", "amax", "amin", "nansum", "nanmean", "logsumexp")},
    "prod": _prod,
    "var": _reduction("torch.var", ", correction={correction}"),
    "std": _reduction("torch.std", ", correction={correction}"),
    "vector_norm": _reduction("torch.linalg.vector_norm", ", ord={ord}"),
    **same_names("torch.linalg", "matrix_norm norm", "{0}, ord={ord}, dim={dim}, keepdim={keepdim}"),
    # Along axes
    **same_names("torch", "softmax log_softmax cumsum cumprod logcumsumexp", "{0}, {dim}"),
    "vecdot": broadcast_first("torch.broadcast_to", "torch.linalg.vecdot({0}, {1}, dim={dim})"),
    "cross": broadcast_first("torch.broadcast_to", "torch.linalg.cross({0}, {1}, dim={dim})"),
    **same_names("torch.fft", "fft ifft", "{0}, n={n}, dim={dim}, norm={norm}"),
    **keyword_names("torch.fft", "rfft irfft fftn ifftn rfftn irfftn"),
    "layer_norm": by_operand_count(
        {
            1: "F.layer_norm({0}, {normalized_shape}, eps={eps})",
            2: "F.layer_norm({0}, {normalized_shape}, {1}, eps={eps})",
            3: "F.layer_norm({0}, {normalized_shape}, {1}, {2}, eps={eps})",
        }
    ),
    "rms_norm": by_operand_count(
        {1: "F.rms_norm({0}, {normalized_shape}, eps={eps})", 2: "F.rms_norm({0}, {normalized_shape}, {1}, eps={eps})"}
    ),
    # Structure
    **same_names("torch", "reshape broadcast_to", "{0}, {shape}"),
    **same_names("torch", "permute flip", "{0}, {dims}"),
    "transpose": "torch.transpose({0}, {dim0}, {dim1})",
    "narrow": "torch.narrow({0}, {dim}, {start}, {length})",
    "slice": sliced,
    **same_names("torch", "stack cat", "[{operands}], {dim}"),
    **same_names("torch", "diagonal diag_embed", "{0}, offset={offset}, dim1={dim1}, dim2={dim2}"),
    **same_names("torch", "tril triu", "{0}, {diagonal}"),
    **same_names("torch", "gather index_select", "{0}, {dim}, {1}"),
    "pad": "F.pad({0}, {pad})",
    **same_names("torch", "squeeze unsqueeze", "{0}, {dim}"),
    "contiguous": _contiguous,
    "unfold": "{0}.unfold({dimension}, {size}, {step})",
    "stop_gradient": "{0}.detach()",
    # Contraction
    "matmul": "torch.matmul({0}, {1})",
    "einsum": pair_by_pair("torch.einsum"),
    "tensordot": tensordot("torch"),
    **same_names("torch", "kron trace"),
    "multi_dot": "torch.linalg.multi_dot([{operands}])",
    # Linear algebra
    **same_names("torch.linalg", "svdvals eig eigvals inv det slogdet lu matrix_exp householder_product"),
    # `lu_factor` itself declines a singular matrix, which has factors too.
    "lu_factor": "torch.linalg.lu_factor_ex({0})[:2]",
    "svd": "torch.linalg.svd({0}, full_matrices={full_matrices})",
    **same_names("torch.linalg", "eigh eigvalsh", "{0}, UPLO={UPLO}"),
    "qr": "torch.linalg.qr({0}, mode={mode})",
    "cholesky": "torch.linalg.cholesky({0}, upper={upper})",
    "solve": _solve,
    "solve_triangular": (
        "torch.linalg.solve_triangular({0}, {1}, upper={upper}, left={left}, unitriangular={unitriangular})"
    ),
    "lu_solve": "torch.linalg.lu_solve({0}, {1}, {2}, left={left}, adjoint={adjoint})",
    "lstsq": "torch.linalg.lstsq({0}, {1}, driver={driver})[:2]",
    "pinv": "torch.linalg.pinv({0}, atol={atol}, rtol={rtol}, hermitian={hermitian})",
    "pinverse": "torch.pinverse({0}, rcond={rcond})",
    "matrix_power": "torch.linalg.matrix_power({0}, {n})",
    "cond": "torch.linalg.cond({0}, {p})",
    "tensorinv": "torch.linalg.tensorinv({0}, ind={ind})",
    "tensorsolve": "torch.linalg.tensorsolve({0}, {1}, dims={dims})",
    "vander": "torch.linalg.vander({0}, N={N})",
    **same_names("torch", "cholesky_inverse cholesky_solve", "{operands}, upper={upper}"),
}
# On a card the default driver is gels, which assumes full rank. The program's default is the CPU's.
CUDA_OPS: Table = OPS | {"lstsq": lambda call: call.having(driver=call.attrs["driver"] or "gelsy").write(OPS["lstsq"])}
