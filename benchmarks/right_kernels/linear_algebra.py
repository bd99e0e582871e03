"""Solves and factorisations: LAPACK forward, and the published rule backward."""

import torch
from torch import linalg

from .parts import Tensor, kernel, products_of_others, quotient_or_zero


def hermitian_part(a: Tensor) -> Tensor:
    return (a + a.mH) / 2


def with_half_diagonal(a: Tensor) -> Tensor:
    """The lower triangle."""
    return (a.tril() + a.tril(-1)) / 2


def gaps(values: Tensor) -> Tensor:
    return values[..., None, :] - values[..., None]


def solve_backward(g: Tensor, a: Tensor, b: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    db = linalg.solve(a.mH, g)
    return -db @ x.mH, db


def triangular_backward(g: Tensor, a: Tensor, b: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    db = linalg.solve_triangular(a.mH, g, upper=True)
    return (-db @ x.mH).tril(), db


def det_backward(g: Tensor, a: Tensor, y: Tensor) -> Tensor:
    """By the adjugate, which a singular matrix has too."""
    u, s, vh = linalg.svd(a)
    scale = g * (linalg.det(u) * linalg.det(vh)).conj()
    return scale[..., None, None] * (u * products_of_others(s)[..., None, :]) @ vh


def slogdet_backward(g_sign: Tensor, g_log: Tensor, a: Tensor, sign: Tensor, log: Tensor) -> Tensor:
    scale = g_log + 1j * (g_sign * sign.conj()).imag if a.is_complex() else g_log
    return scale[..., None, None] * linalg.inv(a).mH


def cholesky_backward(g: Tensor, a: Tensor, factor: Tensor) -> Tensor:
    middle = hermitian_part(with_half_diagonal(factor.mH @ g))
    return linalg.solve_triangular(
        factor, linalg.solve_triangular(factor.mH, middle, upper=True), upper=False, left=False
    )


def qr_backward(dq: Tensor, dr: Tensor, a: Tensor, q: Tensor, r: Tensor) -> Tensor:
    rows, columns = a.shape[-2:]
    if rows < columns:
        left, right = (..., slice(rows)), (..., slice(rows, None))
        square = qr_backward(dq + a[right] @ dr[right].mH, dr[left], a[left], q, r[left])
        return torch.cat([square, q @ dr[right]], -1)
    middle = 2 * hermitian_part(with_half_diagonal(r @ dr.mH - dq.mH @ q))
    return linalg.solve_triangular(r.mH, dq + q @ middle, upper=False, left=False)


def eigh_backward(dw: Tensor, dv: Tensor, a: Tensor, w: Tensor, v: Tensor) -> Tensor:
    return hermitian_part(v @ (dw.diag_embed() + quotient_or_zero(v.mH @ dv, gaps(w))) @ v.mH)


def eigvalsh_backward(g: Tensor, a: Tensor, w: Tensor) -> Tensor:
    v = linalg.eigh(a).eigenvectors
    return (v * g[..., None, :]) @ v.mH


def svd_backward(du: Tensor, ds: Tensor, dvh: Tensor, a: Tensor, u: Tensor, s: Tensor, vh: Tensor) -> Tensor:
    left, right = u.mH @ du, vh @ dvh.mH
    j, k = left - left.mH, right - right.mH
    # The diagonal of the second quotient is the term that only complex matrices have.
    middle = (quotient_or_zero(j + k, gaps(s)) + quotient_or_zero(j - k, s[..., None, :] + s[..., None])) / 2
    gradient = u @ (middle + ds.diag_embed()) @ vh
    if a.shape[-2] > a.shape[-1]:
        return gradient + quotient_or_zero(du - u @ left, s[..., None, :]) @ vh
    if a.shape[-2] < a.shape[-1]:
        return gradient + u @ quotient_or_zero(dvh - right.mH @ vh, s[..., None])
    return gradient


def svdvals_backward(g: Tensor, a: Tensor, s: Tensor) -> Tensor:
    u, _, vh = linalg.svd(a, full_matrices=False)
    return (u * g[..., None, :]) @ vh


def cube_backward(g: Tensor, a: Tensor, y: Tensor) -> Tensor:
    return g @ a.mH @ a.mH + a.mH @ g @ a.mH + a.mH @ a.mH @ g


solve = kernel(lambda a, b: linalg.solve(a, b), solve_backward)
solve_triangular = kernel(lambda a, b: linalg.solve_triangular(a, b, upper=False), triangular_backward)
inv = kernel(lambda a: linalg.inv(a), lambda g, a, y: -y.mH @ g @ y.mH)
det = kernel(lambda a: linalg.det(a), det_backward)
slogdet = kernel(lambda a: linalg.slogdet(a), slogdet_backward)
cholesky = kernel(lambda a: linalg.cholesky(a), cholesky_backward)
qr = kernel(lambda a: linalg.qr(a), qr_backward)
eigh = kernel(lambda a: linalg.eigh(a), eigh_backward)
eigvalsh = kernel(lambda a: linalg.eigvalsh(a), eigvalsh_backward)
svd = kernel(lambda a: linalg.svd(a, full_matrices=False), svd_backward)
svdvals = kernel(lambda a: linalg.svdvals(a), svdvals_backward)
matrix_cube = kernel(lambda a: a @ a @ a, cube_backward)
