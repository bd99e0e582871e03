import jax
import jax.numpy as jnp
import pytest
from jax import lax
from recorded import MATRIX, assert_recorded, each_of

import assay
from assay.testing import check_kernel, time_kernel

A = jnp.asarray(MATRIX, jnp.float32)


def halved(a):
    return lax.while_loop(lambda x: jnp.abs(x).max() > 0.3, lambda x: x / 2, a)


@each_of("""
halved(a)
jax.jit(lambda x: jax.nn.gelu(x) @ x.T)(a)
jax.nn.softmax(a) + jax.nn.log_softmax(a, 0) + jax.nn.silu(a) + jax.nn.relu(a)
jax.grad(lambda x: jnp.tanh(x @ lax.stop_gradient(x)).sum())(a)
jax.vmap(jnp.outer)(a, a.T)
lax.scan(lambda total, row: (total * row + 1, total), a[0], a)[1]
lax.cond(a.sum() > 0, jnp.sin, jnp.cos, a)
a * 2 if a[0, 0] > 0 else a
a[a > 0]
a[jnp.array([2, 0]), 1:]
a.at[1].set(a[2]).at[jnp.array([0, 0]), 2].add(a[3, :2])
lax.dynamic_update_slice(a, lax.dynamic_slice(a, (1, a[0].argmax()), (2, 2)), (0, 2))
jnp.take_along_axis(a, jnp.argsort(a, 0), 0) + lax.top_k(a, 1)[0]
jnp.pad(jnp.concatenate([a, a[::-1]]), 1, constant_values=2)
jnp.einsum("ij,kj,kl->il", a, a, a) + jnp.tril(a) + jnp.cumsum(a, 1) + jnp.var(a, 0)
lax.conv_general_dilated(a[None, None], a[None, None, :2, :3], (1, 2), "SAME")
lax.reduce_window(a, -jnp.inf, lax.max, (2, 2), (1, 2), "SAME")
jnp.fft.irfft(jnp.fft.rfft(a).conj())
jnp.linalg.svd(a)[1] + jnp.linalg.eigh(a + a.T)[0] + jnp.linalg.solve(a, a[0])
jnp.linalg.cholesky(a @ a.T + jnp.eye(4))
jnp.clip(a, -0.5, 0.5).astype(jnp.bfloat16)
""")
def test_it_is_recorded(line):
    assert_recorded(eval(f"lambda a: {line}"), A)


def test_an_op_without_steps_is_named():
    with pytest.raises(assay.TraceError, match="igamma"):
        assay.trace(lambda a: lax.igamma(abs(a), abs(a)), A)


def test_a_wrong_rule_fails_in_the_gradient():
    @jax.custom_vjp
    def kernel(x):
        return jnp.tanh(x)

    kernel.defvjp(lambda x: (jnp.tanh(x),) * 2, lambda y, cotangent: (cotangent * (1 - y),))
    check_kernel(kernel, jnp.tanh, args=(A,), checks="value", cases=4)
    with pytest.raises(AssertionError, match="wrong in vjp"):
        check_kernel(kernel, jnp.tanh, args=(A,), checks="vjp", cases=2)


def test_a_kernel_that_keeps_its_result_gets_no_ratio():
    kept = {}
    assert time_kernel(jax.jit(jnp.tanh), jnp.tanh, (A,), seconds=0.01).backward.ratio > 0
    with pytest.raises(AssertionError, match="the value is wrong"):
        time_kernel(lambda x: kept.setdefault(x.shape, jnp.tanh(x)), jnp.tanh, (A,), seconds=0.01)


def test_a_kernel_may_donate_an_argument_that_it_says_it_overwrites():
    kernel = jax.jit(jnp.tanh, donate_argnums=0)
    assert time_kernel(kernel, lambda x: jnp.tanh(x), (A,), overwrites="x", seconds=0.01).forward.ratio > 0
