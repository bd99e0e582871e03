"""Shows JAX's faults without assay: each line has its answer, and then a closed form, SciPy's or another way in JAX."""

import cmath
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.special
from jax.scipy import special

jax.config.update("jax_enable_x64", True)


def show(name: str, answer: Callable[[], Any], right: Any) -> None:
    try:
        got = str(answer())
    except (IndexError, ValueError) as error:
        got = f"raises '{str(error)[:60]}'"
    print(f"{name}: {got}, against {right}")


def slope(function: Callable[[Any], Any], x: Any, direction: Any = None) -> Any:
    return jax.jvp(function, (x,), (jnp.ones_like(x) if direction is None else direction,))[1]


def solutions(solve: Callable[[Any, Any], Any], a: Any) -> Any:
    return jax.grad(lambda a: solve(a, jnp.arange(1, 4, dtype=a.dtype))[0])(a)[0, 1]


def least_squares(a: Any, b: Any) -> Any:
    return jnp.linalg.lstsq(a, b)[0]


z = -2 + 1j
show("acosh'(-2+i)", lambda: slope(jnp.arccosh, z), 1 / (cmath.sqrt(z - 1) * cmath.sqrt(z + 1)))
show("sgn'(1) along i", lambda: slope(jnp.sign, 1 + 0j, 1j), 1j)
show("polygamma(1, -8.5)", lambda: special.polygamma(1, -8.5), scipy.special.polygamma(1, -8.5))
show("digamma'(-8.5)", lambda: slope(special.digamma, -8.5), scipy.special.polygamma(1, -8.5))
show("i0''(0)", lambda: jax.grad(jax.grad(special.i0))(0.0), 0.5)
show("i1''(0)", lambda: jax.grad(jax.grad(special.i1))(0.0), 0.0)
show("JVP of the 3.5-norm of nothing", lambda: slope(lambda x: jnp.linalg.norm(x, 3.5), jnp.zeros(0)), 0.0)
show("JVP of a 0 × 0 det", lambda: slope(jnp.linalg.det, jnp.zeros((0, 0))), 0.0)
show(
    "JVP of a 0 × 0 eig",
    lambda: slope(
        lambda a: jax.lax.linalg.eig(a, compute_left_eigenvectors=False, enable_eigvec_derivs=True), jnp.zeros((0, 0))
    ),
    "an empty array",
)
a, b = np.random.default_rng(0).normal(size=(2, 3, 6)), np.ones((2, 3))
show(
    "tensorsolve with axes",
    lambda: jnp.linalg.tensorsolve(a, b, axes=(0, 2))[0],
    np.linalg.tensorsolve(a, b, axes=(0, 2))[0],
)
turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
clustered = jnp.float32(turn * [1, 1 + 1e-5, 1 - 1e-5] @ turn)
show(
    "VJP of lstsq at singular values 1e-5 apart, in float32",
    lambda: solutions(least_squares, clustered),
    solutions(jnp.linalg.solve, clustered),
)
