"""NumPy's op table."""

from .einsum import pair_by_pair
from .numpy_style_ops import REDUCED, lstsq_results, shared_ops
from .program import literal, tuple_of
from .table import Call, Entry, Table, same_names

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


OPS: Table = {
    **SHARED,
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
