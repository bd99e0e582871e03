"""A case's one check in mpmath, with none of assay's code. It has the ops that confirm_findings.py meets."""

from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.dps = 600
Array = Any


def each(formula: Callable[..., Any]) -> Callable[..., Array]:
    return lambda *operands, **attrs: np.vectorize(lambda *x: formula(*x, **attrs), otypes=[object])(*operands)


def by_matrix(formula: Callable[..., Any]) -> Callable[..., Array]:
    def apply(a: Array, **attrs: Any) -> Array:
        if a.ndim > 2:
            return np.array([apply(part, **attrs) for part in a])
        return as_array(formula(mp.matrix(a.tolist()), **attrs))

    return apply


def as_array(value: Any) -> Array:
    return np.array(value.tolist() if isinstance(value, mp.matrix) else value, object)


def pseudo_inverse(a: Any, **_: Any) -> Any:
    """Of a matrix with the rank that it has here: singular values that a step alone has raised from 0 are dropped."""
    u, s, vh = mp.svd(a)
    return vh.H * mp.diag([1 / x if x > 1e-30 * s[0] else 0 for x in s]) * u.H


def eigh(a: Array, **_: Any) -> tuple[Array, Array]:
    matrix = mp.matrix(a.tolist())
    values, vectors = mp.eigh((matrix + matrix.H) / 2)
    return as_array(values).ravel(), as_array(vectors)


def svd(a: Array, **_: Any) -> tuple[Array, Array, Array]:
    u, s, vh = mp.svd(mp.matrix(a.tolist()))
    return as_array(u), as_array(s).ravel(), as_array(vh)


def layer_norm(x: Array, eps: float, **_: Any) -> Array:
    centred = x - x.mean()
    return centred / mp.sqrt((centred * centred).mean() + eps)


def logit(x: Any, eps: float) -> Any:
    inside = mp.mpf(min(max(x, eps), 1 - eps))
    return mp.log(inside / (1 - inside))


def gelu(x: Any, approximate: str) -> Any:
    inner = mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3)
    return x * (1 + mp.tanh(inner)) / 2 if approximate == "tanh" else x * mp.ncdf(x)


OPS: dict[str, Callable[..., Any]] = {
    "add": lambda a, b, alpha: a + alpha * b,
    "cholesky_inverse": by_matrix(lambda a, upper: (a.H * a if upper else a * a.H) ** -1),
    "conj": each(mp.conj),
    "cumprod": lambda a, dim: np.cumprod(a, dim),
    "det": by_matrix(mp.det),
    "diag_embed": lambda a, **_: np.diag(a),
    "diagonal": lambda a, **_: np.diag(a),
    "digamma": each(mp.digamma),
    "eigh": eigh,
    "gelu": each(gelu),
    "i1": each(lambda x: mp.besseli(1, x)),
    "i1e": each(lambda x: mp.besseli(1, x) * mp.exp(-abs(x))),
    "layer_norm": layer_norm,
    "lgamma": each(lambda x: mp.log(abs(mp.gamma(x)))),
    "log_ndtr": each(lambda x: mp.log(mp.ncdf(x))),
    "logaddexp": each(lambda a, b: mp.log(mp.exp(a) + mp.exp(b))),
    "logit": each(logit),
    "lstsq": lambda a, b, driver: (by_matrix(pseudo_inverse)(a) @ b, as_array([])),
    "matmul": np.matmul,
    "matrix_norm": by_matrix(lambda a, ord, **_: mp.mnorm(a, ord)),
    "mish": each(lambda x: x * mp.tanh(mp.log1p(mp.exp(x)))),
    "mul": np.multiply,
    "pinv": by_matrix(pseudo_inverse),
    "polar": each(lambda r, angle: r * mp.expj(angle)),
    "polygamma": each(lambda x, n: mp.psi(n, x)),
    "pow": each(mp.power),
    "real": each(mp.re),
    "remainder": each(lambda a, b: a - b * mp.floor(a / b)),
    "silu": each(lambda x: x / (1 + mp.exp(-x))),
    "sub": lambda a, b, alpha: a - alpha * b,
    "svd": svd,
    "to": lambda a, dtype: a,
    "tril": lambda a, diagonal: np.tril(a, diagonal),
    "triu": lambda a, diagonal: np.triu(a, diagonal),
    "vander": lambda a, **attrs: np.stack([a**k for k in range(attrs["N"])], -1),
}


def tensors(named: dict[str, Any]) -> dict[str, Array]:
    return {
        name: as_array([mp.mpc(*x) if isinstance(x, list) else mp.mpf(x) for x in tensor["data"]]).reshape(
            tensor["shape"]
        )
        for name, tensor in named.items()
    }


def evaluate(case: dict[str, Any], inputs: dict[str, Array]) -> dict[str, Array]:
    values = dict(inputs)
    for step in case["ops"]:
        results = OPS[step["op"]](*(as_array(values[name]) for name in step["in"]), **step["attrs"])
        values.update(zip(step["out"], results if isinstance(results, tuple) else [results], strict=True))
    return {name: as_array(values[name]) for name in case["outputs"]}


def true_tensors(case: dict[str, Any]) -> dict[str, Array]:
    (check,) = case["checks"]
    x, v, w = (tensors(case.get(key, {})) for key in ("inputs", "direction", "cotangent"))
    order = {"value": 0, "jvp": 1, "jvp2": 2, "jvp3": 3, "vjp": 0, "hvp": 1, "third": 2}[check]
    step = mp.mpf("1e-90")

    def along(point: dict[str, Array]) -> dict[str, Array]:
        """The central difference of that order in the direction."""
        total: dict[str, Any] = {}
        for k in range(order + 1):
            moved = {name: point[name] + v.get(name, 0) * ((order / 2 - k) * step) for name in point}
            for name, y in evaluate(case, moved).items():
                total[name] = total.get(name, 0) + y * ((-1) ** k * mp.binomial(order, k) / step**order)
        return {name: as_array(y) for name, y in total.items()}

    def slope(name: str, index: tuple[int, ...], unit: complex) -> Any:
        losses = []
        for side in (1, -1):
            moved = x[name].copy()
            moved[index] += side * unit * step
            outputs = along({**x, name: moved})
            losses.append(
                sum(mp.re(mp.conj(a) * b) for y in w for a, b in zip(w[y].flat, outputs[y].flat, strict=True))
            )
        return unit * (losses[0] - losses[1]) / (2 * step)

    if check in ("value", "jvp", "jvp2", "jvp3"):
        return along(x)
    gradients = {}
    for name in v:
        units = (1, 1j) if "complex" in case["inputs"][name]["dtype"] else (1,)
        parts = [sum(slope(name, index, unit) for unit in units) for index in np.ndindex(x[name].shape)]
        gradients[name] = as_array(parts).reshape(x[name].shape)
    return gradients
