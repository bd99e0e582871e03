"""Solves, factorisations and matrix functions. Each formula takes one member of a batch."""

import math
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

from .along_axes import reduction, total, vector_norm
from .numbers import Array, NoTruthError, Number, Table, array, divide, each, is_complex, zeros


def batched(formula: Callable[..., Any], *ranks: int) -> Callable[..., Any]:
    """`ranks` are those of the operands without their batch axes."""

    def apply(*operands: Array, **attrs: Any) -> Any:
        cores = [x.shape[x.ndim - rank :] for x, rank in zip(operands, ranks, strict=True)]
        batch = np.broadcast_shapes(*(x.shape[: x.ndim - rank] for x, rank in zip(operands, ranks, strict=True)))
        full = [np.broadcast_to(x, batch + core) for x, core in zip(operands, cores, strict=True)]
        # An empty batch has results of the shape that any member's would have.
        members = [[x[at] for x in full] for at in np.ndindex(batch)] or [list(map(stand_in, cores))]
        answers = [formula(*member, **attrs) for member in members]
        columns = zip(*(each if isinstance(each, tuple) else (each,) for each in answers), strict=True)
        stacks = [np.stack([array(each) for each in column]) for column in columns]
        results = tuple(each[: math.prod(batch)].reshape(batch + each.shape[1:]) for each in stacks)
        return results if len(results) > 1 else results[0]

    return apply


def identity(rows: int, columns: int | None = None) -> Array:
    return each(mp.mpf, np.eye(rows, columns).astype(object))


def stand_in(shape: tuple[int, ...]) -> Array:
    return identity(*shape) if len(shape) == 2 else zeros(*shape) + 1


def adjoint(a: Array) -> Array:
    return each(mp.conj, a).swapaxes(-1, -2)


def hermitian(a: Array, upper: bool) -> Array:
    below = np.tril(adjoint(a) if upper else a, -1)
    return below + adjoint(below) + np.diag(each(mp.re, a.diagonal()))


def for_mpmath(a: Array) -> Any:
    if not all(map(mp.isfinite, a.flat)):
        raise NoTruthError("a matrix that is not finite is factorised")
    return mp.matrix(a.tolist())


def lu_factor(a: Array) -> tuple[Array, Array]:
    """With LAPACK's choice of pivots."""
    a, pivots = a.copy(), []
    for k in range(min(a.shape)):
        row = k + int(np.argmax([abs(x.real) + abs(x.imag) for x in a[k:, k]]))
        a[[k, row]] = a[[row, k]]
        pivots.append(row + 1)
        if a[k, k] != 0:
            a[k + 1 :, k] /= a[k, k]
            a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a, array(pivots)


def row_order(pivots: Array, rows: int) -> list[int]:
    order = list(range(rows))
    for k, pivot in enumerate(map(int, pivots)):
        order[k], order[pivot - 1] = order[pivot - 1], order[k]
    return order


def unpacked(packed: Array, pivots: Array) -> tuple[Array, Array, Array]:
    rows, inner = len(packed), len(pivots)
    lower = np.tril(packed[:, :inner], -1) + identity(rows, inner)
    return identity(rows)[:, row_order(pivots, rows)], lower, np.triu(packed[:inner])


def solve_triangular(a: Array, b: Array, upper: bool, left: bool = True, unitriangular: bool = False) -> Array:
    if not left:
        return solve_triangular(a.T, b.T, not upper, True, unitriangular).T
    x = b.copy()
    for i in reversed(range(len(a))) if upper else range(len(a)):
        known = slice(i + 1, None) if upper else slice(i)
        if a[i, i] == 0 and not unitriangular:
            raise NoTruthError("the matrix is singular")
        x[i] = (b[i] - a[i, known] @ x[known]) / (1 if unitriangular else a[i, i])
    return x


def lu_inverse(packed: Array, pivots: Array) -> Array:
    p, lower, upper = unpacked(packed, pivots)
    return solve_triangular(upper, solve_triangular(lower, p.T, False), True)


def inverse(a: Array) -> Array:
    return lu_inverse(*lu_factor(a))


def lu_solve(packed: Array, pivots: Array, b: Array, left: bool, **attrs: bool) -> Array:
    inverted = adjoint(lu_inverse(packed, pivots)) if attrs["adjoint"] else lu_inverse(packed, pivots)
    return inverted @ b if left else b @ inverted


def solve(a: Array, b: Array, left: bool, vector: bool) -> Array:
    return batched(lambda a, b: inverse(a) @ b if left else b @ inverse(a), 2, 1 if vector else 2)(a, b)


def det(a: Array) -> Number:
    packed, pivots = lu_factor(a)
    return math.prod(packed[k, k] if pivot == k + 1 else -packed[k, k] for k, pivot in enumerate(pivots))


def cholesky(a: Array, upper: bool) -> Array:
    a, factor = hermitian(a, upper), zeros(*a.shape)
    for k in range(len(a)):
        column = a[k:, k] - factor[k:, :k] @ each(mp.conj, factor[k, :k])
        if not column[0].real > 0:
            raise NoTruthError("the matrix is not positive definite")
        factor[k:, k] = column / mp.sqrt(column[0].real)
    return adjoint(factor) if upper else factor


def cholesky_inverse(factor: Array, upper: bool) -> Array:
    inverted = solve_triangular(adjoint(factor) if upper else factor, identity(len(factor)), False)
    return adjoint(inverted) @ inverted


def reflection(v: Array, scale: Number) -> Array:
    return identity(len(v)) - np.outer(v, each(mp.conj, v)) * scale


def qr(a: Array, mode: str) -> tuple[Array, Array]:
    q, r = identity(len(a)), a
    for k in range(min(a.shape)):
        v = np.concatenate([zeros(k), r[k:, k]])
        v[k] += (mp.sign(v[k]) or 1) * vector_norm(list(v), 2)
        if length := vector_norm(list(v), 2):
            mirror = reflection(v, 2 / length**2)
            q, r = q @ mirror, mirror @ r
    inner = len(a) if mode == "complete" else min(a.shape)
    return q[:, :inner], np.triu(r[:inner])


def householder_product(a: Array, scales: Array) -> Array:
    vectors, q = np.tril(a, -1) + identity(*a.shape), identity(len(a))
    for k, scale in enumerate(scales):
        q = q @ reflection(vectors[:, k], scale)
    return q[:, : a.shape[1]]


def svd(a: Array, full_matrices: bool = False) -> tuple[Array, Array, Array]:
    rows, columns = a.shape
    if rows < columns:
        v, s, uh = svd(adjoint(a), full_matrices)
        return adjoint(uh), s, adjoint(v)
    if a.size == 0:
        return identity(rows, rows if full_matrices else 0), zeros(0), zeros(0, 0)
    u, s, vh = mp.svd(for_mpmath(a), full_matrices=full_matrices)
    return array(u), array(s).ravel(), array(vh)


def eigh(a: Array, **attrs: str) -> tuple[Array, Array]:
    if a.size == 0:
        return zeros(0), a
    values, vectors = mp.eigh(for_mpmath(hermitian(a, attrs["UPLO"] == "U")))
    return array(values).ravel(), array(vectors)


def eig(a: Array) -> tuple[Array, Array]:
    if len(a) < 2:
        return each(mp.mpc, a.diagonal()), each(mp.mpc, identity(len(a)))
    values, vectors = mp.eig(for_mpmath(a))
    unit = array(vectors) / reduction(vector_norm)(array(vectors), [0], ord=2)
    return each(mp.mpc, values), each(mp.mpc, unit)


def pinv(a: Array, epsilon: float, atol: float | None = None, rtol: float | None = None, **attrs: bool) -> Array:
    u, s, vh = svd(hermitian(a, False) if attrs.get("hermitian") else a)
    if rtol is None:
        rtol = 0 if atol else epsilon * max(a.shape)
    cut = max(atol or 0, rtol * max(s, default=0))
    return (adjoint(vh) * each(lambda x: 1 / x if x > cut else 0, s)) @ adjoint(u)


def lstsq(a: Array, b: Array, epsilon: float, driver: str | None) -> tuple[Array, Array]:
    is_vector = b.ndim == 1 or b.shape == a.shape[:-1]
    sides = b[..., None] if is_vector else b
    x = batched(pinv, 2)(a, epsilon=epsilon) @ sides
    residuals = reduction(total)(each(abs, a @ x - sides) ** 2, [x.ndim - 2])
    has_residuals = a.shape[-2] > a.shape[-1] and driver not in (None, "gelsy")
    return x[..., 0] if is_vector else x, residuals if has_residuals else zeros(0)


def matrix_power(a: Array, n: int) -> Array:
    return np.linalg.matrix_power(inverse(a) if n < 0 else a, abs(n))


def matrix_norm(a: Array, ord: Any) -> Number:
    if ord in (None, "fro"):
        return vector_norm(list(a.flat), 2)
    if ord == "nuc":
        return total(list(svd(a)[1]))
    sizes = svd(a)[1] if abs(ord) == 2 else reduction(vector_norm)(a, [0 if abs(ord) == 1 else 1], ord=1)
    return vector_norm(list(sizes), ord * math.inf)


def norm(x: Array, ord: Any, dim: list[int] | None, keepdim: bool) -> Array:
    axes = list(range(x.ndim)) if dim is None else dim
    if len(axes) != 2:
        return reduction(vector_norm)(x, axes, keepdim, ord=2 if ord is None else ord)
    shape = [x.shape[axis] for axis in axes]
    return reduction(lambda lane: matrix_norm(array(lane).reshape(shape), ord))(x, axes, keepdim)


def cond(a: Array, p: Any) -> Number:
    if a.size == 0:
        return 0
    if p in (None, 2, -2):
        return divide(matrix_norm(a, p or 2), matrix_norm(a, -(p or 2)))
    return matrix_norm(a, p) * matrix_norm(inverse(a), p) if det(a) else mp.inf


def tensorinv(a: Array, ind: int) -> Array:
    return inverse(a.reshape([math.prod(a.shape[ind:])] * 2)).reshape(a.shape[ind:] + a.shape[:ind])


def tensorsolve(a: Array, b: Array, dims: list[int] | None) -> Array:
    a = np.moveaxis(a, dims or [], range(a.ndim - len(dims or []), a.ndim))
    return (inverse(a.reshape(b.size, b.size)) @ b.ravel()).reshape(a.shape[b.ndim :])


def matrix_exp(a: Array) -> Array:
    result = array(mp.expm(for_mpmath(a))) if a.size else a
    return result if any(map(is_complex, a.flat)) else each(mp.re, result)


# These take the epsilon of the dtype, from which PyTorch's default cut-off comes.
WITH_CUT_OFF = ("pinv", "lstsq")
OPS: Table = {
    "solve": solve,
    "inv": batched(inverse, 2),
    "det": batched(det, 2),
    "slogdet": batched(lambda a: (mp.sign(det(a)), mp.log(abs(det(a)))), 2),
    "lu": batched(lambda a: unpacked(*lu_factor(a)), 2),
    "lu_factor": batched(lu_factor, 2),
    "lu_solve": batched(lu_solve, 2, 1, 2),
    "solve_triangular": batched(solve_triangular, 2, 2),
    "cholesky": batched(cholesky, 2),
    "cholesky_inverse": batched(cholesky_inverse, 2),
    "cholesky_solve": batched(lambda b, factor, upper: cholesky_inverse(factor, upper) @ b, 2, 2),
    "qr": batched(qr, 2),
    "householder_product": batched(householder_product, 2, 1),
    "svd": batched(svd, 2),
    "svdvals": batched(lambda a: svd(a)[1], 2),
    "eigh": batched(eigh, 2),
    "eigvalsh": batched(lambda a, **attrs: eigh(a, **attrs)[0], 2),
    "eig": batched(eig, 2),
    "eigvals": batched(lambda a: eig(a)[0], 2),
    "pinv": batched(pinv, 2),
    "pinverse": batched(lambda a, rcond: pinv(a, 0, rtol=rcond), 2),
    "lstsq": lstsq,
    "matrix_power": batched(matrix_power, 2),
    "matrix_exp": batched(matrix_exp, 2),
    "cond": batched(cond, 2),
    "tensorinv": tensorinv,
    "tensorsolve": tensorsolve,
}
NORMS: Table = {"norm": norm, "matrix_norm": norm}
