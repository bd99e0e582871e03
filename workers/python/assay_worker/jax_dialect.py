"""Source for JAX's tensors, loops, derivatives and compilation."""

from .dialect import Context, Derivative, Dialect, nested
from .jax_ops import OPS
from .numpy_style_ops import NUMBER_OPERANDS
from .program import Value, joined, literal, tuple_of

MODULES = """\
import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy import linalg, special"""
IMPORTS = f"{MODULES}\n\njax.config.update('jax_enable_x64', True)"

FORWARD = """\
def forward(function, tangents):
    return lambda *x: jax.jvp(function, x, tangents)[1]"""

REVERSE = """\
def conjugated(arrays):
    return tuple(jnp.conj(a) if jnp.iscomplexobj(a) else a for a in arrays)


def reverse(function, cotangents):
    def gradient(*x):
        outputs, pull_back = jax.vjp(function, *x)
        # JAX widens some results, and wants each cotangent in its result's dtype.
        weights = tuple(w.astype(jnp.promote_types(w.dtype, y.dtype)) for w, y in zip(cotangents, outputs))
        # It pulls back with the plain transpose. Conjugating on both sides gives the adjoint.
        return conjugated(pull_back(conjugated(weights)))

    return gradient"""


class JaxDialect(Dialect):
    name = "jax"
    imports = IMPORTS
    ops = OPS
    modes = ("eager", "compiled")
    compile_decorator = "@jax.jit"
    forced = "y.block_until_ready()"
    number_operands = NUMBER_OPERANDS | {"xlogy": (0, 1), "xlog1py": (0, 1)}
    is_mutable = False

    def tensor(self, value: Value, elements: str) -> str:
        return f"jnp.array({elements}, dtype={literal(value.dtype)}).reshape({literal(value.shape)})"

    def thread_setting(self, threads: int) -> str:
        return f"jax.config.update('jax_cpu_enable_async_dispatch', {threads > 1})"

    def loop(self, function: str, count: int, carried: list[Value], fixed: list[Value], context: Context) -> list[str]:
        if not context.compiled:
            return super().loop(function, count, carried, fixed, context)
        body = f"lambda _, carried: {function}({joined(['*carried', *fixed])})"
        return [f"{tuple_of(carried)} = lax.fori_loop(0, {count:d}, {body}, {tuple_of(carried)})"]

    def value_and_grad(self, function: str, parameters: list[Value], wrt: list[int], context: Context) -> list[str]:
        transformed = f"jax.value_and_grad(lambda *x: {function}(*x)[0], {literal(tuple(wrt))})"
        gradients = (
            f"jnp.conj(gradients[{order}])" if parameters[at].is_complex else f"gradients[{order}]"
            for order, at in enumerate(wrt)
        )
        return [f"value, gradients = {transformed}({joined(parameters)})", f"return {tuple_of(['value', *gradients])}"]

    def derivative(self, nesting: str, mode: str) -> Derivative:
        helpers = [helper for letter, helper in (("f", FORWARD), ("r", REVERSE)) if letter in nesting]
        return Derivative(helpers, [f"return {nested(nesting)}(*x)"])
