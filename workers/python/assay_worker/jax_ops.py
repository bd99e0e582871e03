"""JAX's op table."""

import math

from .einsum import whole_path
from .numpy_style_ops import REDUCED, lstsq_results, shared_ops, transposed
from .program import Value, joined, literal
from .table import Call, Entry, Table, as_matrices, broadcast_first, only, per_axis, same_names, scalars_as_vectors

# Beyond these, exp(-x) is below the dtype's smallest normal number.
UNDERFLOW_EXPONENT = {"float16": 10, "bfloat16": 88, "float32": 88, "float64": 709}


def _softplus(call: Call) -> str:
    """PyTorch's is exactly linear above its threshold, and JAX's has none. They agree where the gap underflows."""
    call.require(call.result.dtype in UNDERFLOW_EXPONENT, f"for {call.result.dtype}")
    call.require(call.attrs["threshold"] >= UNDERFLOW_EXPONENT[call.result.dtype], "with a threshold")
    return call.write(only("jax.nn.softplus({0})", beta=1))


def _gelu(call: Call) -> str:
    return call.having(approximate=call.attrs["approximate"] == "tanh").write("jax.nn.gelu({0}, {approximate})")


def _rrelu(call: Call) -> str:
    return call.having(slope=(call.attrs["lower"] + call.attrs["upper"]) / 2).write("jax.nn.leaky_relu({0}, {slope})")


def _prelu(call: Call) -> str:
    x, weight = call.operands
    shape = (math.prod(weight.shape),) + (1,) * (x.rank - 2) if x.rank >= 2 else ()
    return f"jax.nn.leaky_relu({x}, {weight.reshaped(shape)})"


def _dispersion(function: str) -> Entry:
    """Without degrees of freedom JAX returns NaN by design, where PyTorch divides by zero."""

    def write(call: Call) -> str:
        count = math.prod(call.operands[0].shape[axis] for axis in call.attrs["dim"])
        call.require(count > call.attrs["correction"] or 0 in call.result.shape, "without degrees of freedom")
        return call.write(f"{function}({REDUCED}, correction={{correction}})")

    return write


def _layer_norm(call: Call) -> str:
    call.require(len(call.operands) == 1, "with a weight or a bias")
    axes = tuple(range(-len(call.attrs["normalized_shape"]), 0))
    # The default algorithm is documented to trade accuracy for speed.
    return call.having(axes=axes).write("jax.nn.standardize({0}, axis={axes}, epsilon={eps}, algorithm='stable')")


def _diag_embed(call: Call) -> str:
    matrices = "jnp.diag({0}, {offset})"
    if call.operands[0].rank > 1:
        matrices = "jnp.vectorize(lambda x: jnp.diag(x, {offset}), signature='(n)->(m,m)')({0})"
    if (call.attrs["dim1"], call.attrs["dim2"]) == (call.result.rank - 2, call.result.rank - 1):
        return call.write(matrices)
    return call.write("jnp.moveaxis(" + matrices + ", (-2, -1), ({dim1}, {dim2}))")


def _cholesky(call: Call) -> str:
    # jnp.linalg.cholesky reads the lower triangle whichever factor is asked for.
    return f"linalg.cholesky({call.operands[0]}, lower={not call.attrs['upper']})"


def _cholesky_solve(call: Call) -> str:
    b, factor = call.operands
    return f"linalg.cho_solve(({factor}, {not call.attrs['upper']}), {as_matrices(b, factor)})"


def _solve_triangular(call: Call) -> str:
    template = "lax.linalg.triangular_solve({0}, {1}, left_side={left}, lower={lower}, unit_diagonal={unitriangular})"
    return call.having(lower=not call.attrs["upper"]).write(broadcast_first("jnp.broadcast_to", template, core_rank=2))


def _lu(call: Call) -> str:
    """JAX's takes one matrix, and its permutation is always real."""
    (a,), (permutation, lower, upper) = call.operands, call.results
    function = "linalg.lu" if a.rank == 2 else "jnp.vectorize(linalg.lu, signature='(m,n)->(m,m),(m,k),(k,n)')"
    call.statements.append(f"{permutation}, {lower}, {upper} = {function}({a})")
    return f"{permutation}.astype({literal(permutation.dtype)}), {lower}, {upper}"


def _lu_factor(call: Call) -> str:
    """JAX counts pivots from 0."""
    factors, pivots = call.results
    call.statements.append(f"{factors}, {pivots} = linalg.lu_factor({call.operands[0]})")
    return f"{factors}, {pivots} + 1"


def _lu_solve(call: Call) -> str:
    lu, pivots, b = call.operands

    def solve(right_side: Value, transposition: int) -> str:
        return f"linalg.lu_solve(({lu}, {pivots} - 1), {as_matrices(right_side, lu)}, trans={transposition})"

    if call.attrs["left"]:
        return solve(b, 2 if call.attrs["adjoint"] else 0)
    if call.attrs["adjoint"]:
        return solve(transposed(Value(f"{b}.conj()", b.dtype, b.shape)), 0) + ".conj().mT"
    return solve(transposed(b), 1) + ".mT"


def _lstsq(call: Call) -> str:
    a, b = call.operands
    if a.rank == 2 and b.rank <= 2:
        return lstsq_results("jnp", call, f"jnp.linalg.lstsq({a}, {b})[:2]")
    vector = b.rank == 1 or b.shape == a.shape[:-1]
    signature = literal("(m,n),(m)->(n),(k)" if vector else "(m,n),(m,k)->(n,k),(k)")
    return lstsq_results(
        "jnp", call, f"jnp.vectorize(lambda a, b: jnp.linalg.lstsq(a, b)[:2], signature={signature})({a}, {b})"
    )


def _matrix_exp(call: Call) -> str:
    """expm is documented to return NaN past 16 squarings. A higher limit costs time, so only checks raise it."""
    return call.write("linalg.expm({0})" if call.timed else "linalg.expm({0}, max_squarings=64)")


def _convolution(call: Call) -> str:
    x, weight, *bias = call.operands
    axes = weight.rank - 2
    stride, padding, dilation = (per_axis(call.attrs[name], axes) for name in ("stride", "padding", "dilation"))
    options = (
        f"{literal(stride)}, {literal(tuple(zip(padding, padding, strict=True)))}, rhs_dilation={literal(dilation)}"
    )
    batch = x if x.rank == weight.rank else x.reshaped((1, *x.shape))
    product = f"lax.conv_general_dilated({batch}, {weight}, {options}, feature_group_count={call.attrs['groups']:d})"
    product += "" if x.rank == weight.rank else "[0]"
    return f"{product} + {bias[0].reshaped((*bias[0].shape, *(1,) * axes))}" if bias else product


def _written_slices(method: str) -> Entry:
    return lambda call: call.write("{0}.at[" + ":, " * call.attrs["dim"] + "{1}]." + method)


def _scattered(call: Call) -> str:
    x, index, source = call.operands
    methods = {None: "set", "sum": "add", "amax": "max", "amin": "min"}
    reduce = "sum" if call.op == "scatter_add" else call.attrs.get("reduce")
    call.require(reduce in methods and call.attrs.get("include_self", True), "of that kind")
    places = [f"jnp.indices({literal(index.shape)}, sparse=True)[{axis}]" for axis in range(x.rank)]
    places[call.attrs["dim"] % x.rank] = index.code
    return f"{x}.at[{joined(places)}].{methods[reduce]}({source}[{joined(f':{size}' for size in index.shape)}])"


def _top_k(call: Call) -> str:
    call.require(
        call.attrs["largest"] and call.attrs["dim"] in (-1, call.result.rank - 1), "but the largest along the last axis"
    )
    call.require(call.result.rank > 0, "of a tensor of rank 0")
    values, places = call.results
    call.statements.append(call.write(f"{values}, {places} = lax.top_k({{0}}, {{k}})"))
    return f"{values}, {places}.astype('int64')"


ARGSORT = scalars_as_vectors("jnp.argsort({0}, axis={dim}, stable={stable}, descending={descending})")

OPS: Table = {
    **shared_ops("jnp"),
    # Layers, ordering, and writing through an index
    **{f"conv{axes}d": _convolution for axes in (1, 2, 3)},
    "argsort": ARGSORT,
    "sort": lambda call: (
        f"{call.write(scalars_as_vectors('jnp.sort({0}, axis={dim}, descending={descending})'))}, "
        + call.write(ARGSORT)
    ),
    "topk": _top_k,
    **dict.fromkeys(("scatter", "scatter_add", "scatter_reduce"), _scattered),
    "index_add": _written_slices("add({2})"),
    "index_copy": _written_slices("set({2})"),
    "stop_gradient": "lax.stop_gradient({0})",
    "hardswish": "jax.nn.hard_swish({0})",
    # Elementwise
    **same_names("special", "digamma entr erf erfc erfcx erfinv i0e i1 i1e log_ndtr ndtr ndtri xlogy xlog1py"),
    **same_names("jax.nn", "mish relu relu6 selu sigmoid silu"),
    "lgamma": "special.gammaln({0})",
    "rsqrt": "lax.rsqrt({0})",
    "logsigmoid": "jax.nn.log_sigmoid({0})",
    "softsign": "jax.nn.soft_sign({0})",
    "hardsigmoid": "jax.nn.hard_sigmoid({0})",
    "logit": only("special.logit({0})", eps=None),
    "polygamma": "special.polygamma({n}, {0})",
    "mvlgamma": "special.multigammaln({0}, {p})",
    **same_names("jax.nn", "elu celu", "{0}, {alpha}"),
    "leaky_relu": "jax.nn.leaky_relu({0}, {negative_slope})",
    "softplus": _softplus,
    "hardtanh": only("jax.nn.hard_tanh({0})", min_val=-1, max_val=1),
    "rrelu": _rrelu,
    "gelu": _gelu,
    "prelu": _prelu,
    # JAX's does not widen its operands by itself.
    "float_power": "jnp.float_power({0}.astype({result_dtype}), {1}.astype({result_dtype}))",
    "complex": broadcast_first("jnp.broadcast_to", "lax.complex({0}, {1})"),
    # Reductions, and along axes
    "logsumexp": f"jax.nn.logsumexp({REDUCED})",
    "var": _dispersion("jnp.var"),
    "std": _dispersion("jnp.std"),
    "softmax": scalars_as_vectors("jax.nn.softmax({0}, axis={dim})"),
    "log_softmax": scalars_as_vectors("jax.nn.log_softmax({0}, axis={dim})"),
    "logcumsumexp": scalars_as_vectors("lax.cumlogsumexp({0}, axis={dim})"),
    "layer_norm": _layer_norm,
    # Structure and contraction. JAX has no views.
    "diag_embed": _diag_embed,
    "contiguous": "{0}",
    "einsum": whole_path("jnp.einsum"),
    # Linear algebra
    **same_names("jnp.linalg", "eigh eigvalsh", "{0}, UPLO={UPLO}, symmetrize_input=False"),
    "eig": "lax.linalg.eig({0}, compute_left_eigenvectors=False, enable_eigvec_derivs=True)",
    "eigvals": "jnp.linalg.eigvals({0})",
    "cholesky": _cholesky,
    "cholesky_solve": _cholesky_solve,
    "solve_triangular": _solve_triangular,
    "lu": _lu,
    "lu_factor": _lu_factor,
    "lu_solve": _lu_solve,
    "lstsq": _lstsq,
    "matrix_exp": _matrix_exp,
    "householder_product": "lax.linalg.householder_product({0}, {1})",
}
