"""The loop of loop.py, as a user of PyTorch, JAX or NumPy would write it. The worker has imported its library."""

import sys
from typing import Any

library = next(sys.modules[name] for name in ("torch", "jax.numpy", "numpy") if name in sys.modules)


def loop(x: Any, a: Any, b: Any, c: Any) -> Any:
    for _ in range(200):
        x = library.tanh(a @ x) * b + c
    return x


def loop_by_functions(x: Any, a: Any, b: Any, c: Any) -> Any:
    """In JAX this is the quicker spelling."""
    for _ in range(200):
        x = library.add(library.multiply(library.tanh(library.matmul(a, x)), b), c)
    return x
