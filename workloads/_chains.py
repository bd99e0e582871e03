"""Spin chains with open ends, as matrix product operators (left, out, in, right) and states (left, spin, right)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import assay
from assay import Random

Array = NDArray[Any]

ONE = np.eye(2)
X = np.array([[0.0, 1], [1, 0]])
Z = np.diag([1.0, -1])
RAISE = np.array([[0.0, 1], [0, 0]])


def chain(sites: int, couplings: list[tuple[Array, Array]], field: Array, dtype: str) -> list[Array]:
    """H = Σ field + Σ a ⊗ b on neighbours, for each (a, b) of the couplings."""
    width = len(couplings) + 2
    w = np.zeros((width, 2, 2, width), dtype)
    w[0, :, :, 0] = w[-1, :, :, -1] = ONE
    w[0, :, :, -1] = field
    for k, (a, b) in enumerate(couplings, 1):
        w[0, :, :, k], w[k, :, :, -1] = a, b
    return [w[:1], *[w] * (sites - 2), w[..., -1:]]


def heisenberg(sites: int, dtype: str) -> list[Array]:
    """H = Σ Sᵢ·Sᵢ₊₁"""
    return chain(sites, [(RAISE / 2, RAISE.T), (RAISE.T / 2, RAISE), (Z / 2, Z / 2)], 0 * ONE, dtype)


def ising(sites: int, dtype: str) -> list[Array]:
    """H = -Σ ZᵢZᵢ₊₁ - Σ Xᵢ"""
    return chain(sites, [(-Z, Z)], -X, dtype)


def bond_dimensions(sites: int, chi: int) -> list[int]:
    return [min(2**cut, 2 ** (sites - cut), chi) for cut in range(sites + 1)]


def random_mps(sites: int, chi: int, dtype: str = "float64") -> list[Random]:
    bonds = bond_dimensions(sites, chi)
    # This deviation keeps the norm near 1.
    parts = 2 if "complex" in dtype else 1
    return [
        assay.normal((bonds[i], 2, bonds[i + 1]), dtype, deviation=(2 * parts * bonds[i + 1]) ** -0.5)
        for i in range(sites)
    ]


def suffix(dtype: str) -> str:
    return {"float64": "", "float32": "_single", "complex128": "_complex"}[dtype]
