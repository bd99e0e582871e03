"""Factorisations and solves alone, which a library with few ops can run."""

from typing import Any

import numpy as np
from _chains import Array, suffix

import assay
from assay import Tensor


def positive_definite(n: int, dtype: str) -> Array:
    """Its elements are small integers, which are short to store and the same on every machine."""
    real, imaginary = np.random.default_rng(n).integers(-4, 5, (2, n, n))
    lower = np.tril(real + 1j * imaginary if "complex" in dtype else real, -1)
    # By the semicircle law, the other elements move no eigenvalue by more than about 7.3 √n.
    return np.asarray(lower + lower.conj().T + round(10 * n**0.5) * np.eye(n), dtype)


def triangle_magnitudes(a: Tensor) -> Any:
    """Each row of R has a phase of the library's choice."""
    return assay.qr(a)[1].abs()


for size in (16, 64, 256):
    for kind in ("float64", "complex128"):
        general, hermitian = assay.normal((size, size), kind), positive_definite(size, kind)
        entries: dict[str, list[Any]] = {
            "svdvals": [assay.svdvals, general],
            "eigvalsh": [assay.eigvalsh, hermitian],
            "solve": [assay.solve, general, general],
            "cholesky": [assay.cholesky, hermitian],
            "inv": [assay.inv, general],
            "qr": [triangle_magnitudes, general],
        }
        for name, (function, *operands) in entries.items():
            if kind == "float64" or name in ("svdvals", "solve", "qr") or size == 64:
                assay.workload(f"linalg/{name}_n{size}{suffix(kind)}", function, *operands, checks=["value"])
