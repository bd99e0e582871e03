"""What the fused kernels compute, for assay to trace."""

from typing import Any

import numpy as np


def swiglu(a: Any, b: Any) -> Any:
    return a.silu() * b


def attention(q: Any, k: Any, v: Any) -> Any:
    return (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1) @ v


def causal_attention(q: Any, k: Any, v: Any) -> Any:
    length, width = q.shape[-2:]
    return (q @ k.mT / width**0.5).where(np.tri(length, dtype=bool), -np.inf).softmax(-1) @ v
