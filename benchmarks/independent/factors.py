"""Raw factors have free signs and bases, so they are held to their defining equations."""

from collections.abc import Callable

import mpmath as mp
import numpy as np

from .element import Opinion
from .matrices import adjoint, hermitian, identity, svd
from .numbers import Array, Number, each, largest_size
from .program import Program

# LAPACK's own tests allow 30 to 60 epsilons, times the order.
ROUNDINGS = 60


def relative(difference: Array, a: Array) -> Number:
    return largest_size(difference) / (largest_size(a) or 1)


def unitarity(q: Array) -> Number:
    return largest_size(adjoint(q) @ q - identity(q.shape[1]))


def svd_residual(a: Array, u: Array, s: Array, vh: Array) -> Number:
    return max(relative((u[:, : len(s)] * s) @ vh[: len(s)] - a, a), unitarity(u), unitarity(adjoint(vh)))


def eig_residual(a: Array, values: Array, vectors: Array) -> Number:
    lengths = (adjoint(vectors) @ vectors).diagonal()
    return max(relative(a @ vectors - vectors * values, a), largest_size(lengths - 1))


def eigvals_residual(a: Array, values: Array) -> Number:
    distances = [svd(a - identity(len(a)) * value)[1][-1] for value in values]
    return relative(each(abs, [*distances, a.trace() - values.sum()]), a)


RESIDUALS: dict[str, Callable[..., Number]] = {
    "svd": svd_residual,
    "eigh": lambda a, values, vectors: max(eig_residual(a, values, vectors), unitarity(vectors)),
    "eig": eig_residual,
    "eigvals": eigvals_residual,
    "qr": lambda a, q, r: max(relative(q @ r - a, a), relative(np.tril(r, -1), a), unitarity(q)),
}


def has_raw_factors(program: Program) -> bool:
    last = program.steps[-1]
    return last["op"] in RESIDUALS and last["out"] == program.outputs


def opinion_on_factors(program: Program, factors: list[Array]) -> Opinion:
    last = program.steps[-1]
    a = program.values(program.inputs)[last["in"][0]]
    if not all(mp.isfinite(x) for factor in factors for x in factor.flat):
        in_range = largest_size(a) * max(a.shape[-2:]) < program.format.largest
        return Opinion(bool(in_range), f"a factor is not finite, for entries up to {mp.nstr(largest_size(a), 3)}")
    worst = mp.mpf(0)
    for at in np.ndindex(a.shape[:-2]):
        member = hermitian(a[at], last["attrs"]["UPLO"] == "U") if last["op"] == "eigh" else a[at]
        worst = max(worst, RESIDUALS[last["op"]](member, *(factor[at] for factor in factors)))
    allowed = ROUNDINGS * max(a.shape[-2:]) * program.format.roundoff
    return Opinion(bool(worst > allowed), f"relative residual {mp.nstr(worst, 3)}, rounding explains {allowed:.3g}")
