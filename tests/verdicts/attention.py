"""Causal attention: PyTorch's own, and one whose gradient by the keys is lost."""

import numpy as np


def sdpa(q, k, v):
    import torch

    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)


def no_dk(q, k, v):
    return sdpa(q, k.detach(), v)  # BUG


def reference(q, k, v):
    n, d = q.shape[-2:]
    return (q @ k.mT / d**0.5).where(np.tril(np.ones((n, n), bool)), -np.inf).softmax(-1) @ v
