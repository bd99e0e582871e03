"""Formulas that get a finding's element right with every step rounded to the finding's own dtype.

Each takes the first input x, its direction v, the first cotangent w and the case, and suits the region of its finding.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any


def array(tensor: dict[str, Any]) -> Array:
    elements = [complex(*x) if isinstance(x, list) else x for x in tensor["data"]]
    return np.array(elements, tensor["dtype"]).reshape(tensor["shape"])


def i1_and_slopes(x: Array) -> tuple[Array, Array, Array]:
    """Near 0."""
    return x / 2 + x**3 / 16, 1 / 2 + 3 * x**2 / 16, 3 * x / 8 + 5 * x**3 / 96


def i1e_hvp(x: Array, v: Array, w: Array, _: Any) -> Array:
    value, first, second = i1_and_slopes(x)
    return np.exp(-abs(x)) * (second - 2 * np.sign(x) * first + value) * v * w


def det_hvp(x: Array, v: Array, w: Array, _: Any) -> Array:
    """Leibniz's formula, which never divides."""
    total, rows = np.zeros_like(x), range(len(x))
    for columns in itertools.permutations(rows):
        sign = (-1) ** sum(a > b for a, b in itertools.combinations(columns, 2))
        for i, k in itertools.permutations(rows, 2):
            others = math.prod(x[row, columns[row]] for row in rows if row not in (i, k))
            total[i, columns[i]] += sign * v[k, columns[k]] * others
    return total * w


def cholesky_inverse_jvp3(x: Array, v: Array, *_: Any) -> Array:
    """Of an upper factor."""
    inverse = np.linalg.inv(np.triu(x))
    slopes = [math.factorial(k) * np.linalg.matrix_power(-inverse @ np.triu(v), k) @ inverse for k in range(4)]
    return sum(math.comb(3, k) * slopes[k] @ slopes[3 - k].T for k in range(4))


def cholesky_inverse_vjp(x: Array, _: Array, w: Array, __: Any) -> Array:
    """Of a complex lower factor of order 2."""
    a, b, d = x[0, 0].real, x[1, 0], x[1, 1].real
    inverse = np.array([[1 / a, 0], [-b / a / d, 1 / d]], x.dtype)
    gradient = -inverse.conj().T @ np.tril(inverse @ (w + w.conj().T)) @ inverse.conj().T
    return np.tril(gradient, -1) + np.diag(np.diag(gradient).real)


def gelu_third(x: Array, v: Array, w: Array, _: Any) -> Array:
    """Of x·σ(z). The vanishing factor comes first in each product."""
    c = 2 * math.sqrt(2 / math.pi)
    z, z1, z2, z3 = c * x * (1 + 0.044715 * x * x), c * (1 + 0.134145 * x * x), c * 0.26829 * x, c * 0.26829
    s = 1 / (1 + np.exp(-z))
    p = s * (1 - s)
    second = p * (1 - 2 * s) * z1 * z1 + p * z2
    third = p * (1 - 6 * p) * z1 * z1 * z1 + 3 * p * (1 - 2 * s) * z1 * z2 + p * z3
    return (3 * second + x * third) * v * v * w


def mish_jvp2(x: Array, v: Array, *_: Any) -> Array:
    q = np.exp(-x)
    d = 1 + 2 * q + 2 * q * q
    first = 4 * q * q * (1 + q) / d**2
    second = -q * ((8 * q + 12 * q * q) / d**2 - 2 * first * (2 + 4 * q) / d)
    return (2 * first + x * second) * v * v


def pinv_hvp(x: Array, v: Array, w: Array, _: Any) -> Array:
    """Of an invertible matrix."""
    inverse = np.linalg.inv(x)
    y, dy = inverse.conj().mT, -(inverse @ v @ inverse).conj().mT
    return -(dy @ w @ y + y @ w @ dy)


def svd_jvp(x: Array, v: Array, *_: Any) -> Array:
    """Of the squares of U."""
    scale = abs(x).max()
    u, s, vh = np.linalg.svd(x / scale)
    p, gaps = u.T @ v @ vh.T, (s - s[:, None]) * (s + s[:, None])
    return 2 * u * (u @ np.where(gaps == 0, 0, (p * s + s[:, None] * p.T) / gaps)) / scale


def frobenius_vjp(x: Array, _: Array, w: Array, __: Any) -> Array:
    scaled = x / abs(x).max()
    return scaled / np.sqrt((scaled * scaled).sum()) * w


def logit_hvp(x: Array, v: Array, w: Array, case: dict[str, Any]) -> Array:
    eps = case["ops"][0]["attrs"]["eps"]
    return np.where((x > eps) & (x < 1 - eps), (2 * x - 1) / (x * (1 - x)) ** 2 * v * w, 0)


def polar_hvp(_: Array, __: Array, w: Array, case: dict[str, Any]) -> Array:
    """By the modulus."""
    angle = array(case["inputs"]["b"])
    return (w.imag * np.cos(angle) - w.real * np.sin(angle)) * array(case["direction"]["b"])


# By op, check and tensor.
FORMULAS: dict[tuple[str, str, str], Callable[..., Array]] = {
    ("cholesky_inverse", "jvp3", "y"): cholesky_inverse_jvp3,
    ("cholesky_inverse", "vjp", "a"): cholesky_inverse_vjp,
    ("det", "hvp", "a"): det_hvp,
    ("digamma", "jvp3", "y"): lambda x, v, *_: sum(6 * ((v / (x + k)) ** 3 / (x + k)) for k in range(9, -1, -1)),
    ("gelu", "third", "a"): gelu_third,
    ("i1", "jvp2", "y"): lambda x, v, *_: i1_and_slopes(x)[2] * v * v,
    ("i1e", "hvp", "a"): i1e_hvp,
    ("log_ndtr", "jvp2", "y"): lambda x, v, *_: (-1 + x**-2 - 6 * x**-4 + 50 * x**-6) * v * v,
    ("logit", "hvp", "a"): logit_hvp,
    ("matrix_norm", "vjp", "a"): frobenius_vjp,
    ("mish", "jvp2", "y"): mish_jvp2,
    ("pinv", "hvp", "a"): pinv_hvp,
    ("polar", "hvp", "a"): polar_hvp,
    ("remainder", "value", "y"): lambda x, _, __, case: np.remainder(x, array(case["inputs"]["b"])),
    ("svd", "jvp", "y0"): svd_jvp,
}


def stable_element(op: str, check: str, case: dict[str, Any], name: str, index: tuple[int, ...]) -> Any:
    """None where there is no formula."""
    if (op, check, name) not in FORMULAS:
        return None
    x = array(next(iter(case["inputs"].values())))
    v, w = (next(map(array, case.get(key, {}).values()), None) for key in ("direction", "cotangent"))
    result = FORMULAS[op, check, name](x, v, w, case)
    if result.dtype != x.dtype:
        raise TypeError(f"the formula for {op} computed in {result.dtype}")
    return result[index]
