"""assay fuzz --kernel examples/jax_gate.py:gate --like examples/definitions.py:gate --on jax"""

from typing import Any

import jax
import jax.numpy as jnp


@jax.jit  # type: ignore[untyped-decorator]
def gate(x: Any, y: Any) -> Any:
    return jnp.sin(x) * y
