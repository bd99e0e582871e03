"""A right split-K product whose partial sums arrive in any order, as with tl.atomic_add."""

import random

import numpy as np


def matmul(a, b):
    starts = list(range(0, a.shape[1], 32))
    random.shuffle(starts)
    out = np.zeros((a.shape[0], b.shape[1]), a.dtype)
    for k in starts:
        out += a[:, k : k + 32] @ b[k : k + 32]
    return out
