"""NumPy's op table."""

from .einsum import pair_by_pair
from .numpy_style_ops import REDUCED, lstsq_results, shared_ops
from .program import literal, tuple_of
from .table import Call, Entry, Table, only, same_names, scalars_as_vectors

SHARED = shared_ops("np")


def _in_result_dtypes(entry: Entry) -> Entry:
    """For a function whose result is of a wider dtype than PyTorch's, or is real when its imaginary parts vanish."""

    def write(call: Call) -> str:
        call.statements.append(f"{', '.join(map(str, call.results))} = {call.write(entry)}")
        casts = [f"{result}.astype({literal(result.dtype)}, copy=False)" for result in call.results]
        return casts[0] if len(casts) == 1 else tuple_of(casts)

    return write


def _diag_embed(call: Call) -> str:
    call.require(call.operands[0].rank == 1, "of a batch")
    offset = call.attrs["offset"]
    return call.having(offset=offset if call.attrs["dim1"] == 0 else -offset).write("np.diag({0}, {offset})")


def _lstsq(call: Call) -> str:
    a, b = call.operands
    call.require(a.rank == 2 and b.rank <= 2, "of a batch")
    # NumPy's default cut-off uses the epsilon of float64 for every dtype.
    cutoff = f"{max(a.shape)} * float(np.finfo({literal(a.dtype)}).eps)"
    return lstsq_results("np", call, f"np.linalg.lstsq({a}, {b}, rcond={cutoff})[:2]")


def _written_slices(statement: str) -> Entry:
    """The statement changes `written`, a copy of the first operand, at `places`."""

    def write(call: Call) -> str:
        places = f"({'slice(None), ' * call.attrs['dim']}{call.operands[1]},)"
        call.statements.append(f"written = {call.operands[0]}.copy()")
        call.statements.append(call.write(statement.replace("places", places)))
        call.temporaries.append("written")
        return "written"

    return write


OPS: Table = {
    **SHARED,
    "argsort": scalars_as_vectors(only("np.argsort({0}, axis={dim}, stable={stable})", descending=False)),
    "index_add": _written_slices("np.add.at(written, places, {2})"),
    "index_copy": _written_slices("written[places] = {2}"),
    "unfold": lambda call: (
        f"np.lib.stride_tricks.sliding_window_view{call.write('({0}, {size}, {dimension})')}"
        + call.write("[" + ":, " * call.attrs["dimension"] + "::{step}]")
    ),
    # NumPy has no derivatives to stop.
    "stop_gradient": "{0}",
    "float_power": "np.float_power({0}, {1})",
    **same_names("np", "var std", REDUCED + ", ddof={correction}"),
    "diag_embed": _diag_embed,
    "contiguous": "np.asarray({0}, order='C')",
    # Without `optimize`, einsum does not use BLAS.
    "einsum": pair_by_pair("np.einsum", ", optimize=True"),
    **same_names("np.linalg", "eigh eigvalsh", "{0}, UPLO={UPLO}"),
    "eig": _in_result_dtypes("np.linalg.eig({0})"),
    "eigvals": _in_result_dtypes("np.linalg.eigvals({0})"),
    "cholesky": "np.linalg.cholesky({0}, upper={upper})",
    "lstsq": _lstsq,
    "vander": _in_result_dtypes(SHARED["vander"]),
}
