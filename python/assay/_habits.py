"""What to write in place of the names that users of NumPy reach for. The nearest spelling would mislead them."""

from . import _core

INSTEAD = {
    **dict.fromkeys(("tensordot", "outer", "kron", "inner"), "assay.einsum"),
    **dict.fromkeys(("flatten", "ravel"), "x.reshape(-1)"),
    **{name: f"np.{name}, whose result is a constant" for name in ("eye", "identity", "zeros", "ones", "arange", "pi")},
    "H": "x.mH",
    "astype": "x.to",
    "conjugate": "x.conj",
    "diag": "assay.diag_embed or assay.diagonal",
    "dot": "x @ y",
    "expm": "assay.matrix_exp",
    "linalg": "the op's own name, as in assay.svd",
    "moveaxis": "x.permute",
    "size": "x.numel() or x.shape",
    "trace": "x.diagonal().sum()",
    "vdot": "assay.vecdot",
}


def unknown_name(kind: str, name: str, known: list[str]) -> str:
    if name in INSTEAD:
        return f"unknown {kind} '{name}'; write {INSTEAD[name]}"
    return _core.unknown_name(kind, name, known)


def numpy_refusal(name: str) -> str:
    instead = INSTEAD.get(name, f"assay.{name}" if name in _core.op_names() else "it with assay's ops")
    return f"a traced tensor has no values, so NumPy's {name} cannot take it; write {instead}"
