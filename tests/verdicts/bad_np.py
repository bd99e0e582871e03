"""NumPy kernels, each with a planted error."""

import numpy as np


def expm1_naive(x):
    return np.exp(x) - 1  # 0 for |x| < 6e-8 in float32


def log1p_naive(x):
    return np.log(1 + x)


def log2_f32_const(x):
    return np.log(x) / float(np.float32(np.log(2)))  # float32 constant in a float64 kernel


def sum_zero(x):
    return np.zeros(x.shape[:-1], x.dtype)


def matmul_drops_last(a, b):
    return a[:, :-1] @ b[:-1]


def layer_norm_unbiased(x):
    w = x.astype(np.float64)
    return ((w - w.mean(-1, keepdims=True)) / np.sqrt(w.var(-1, keepdims=True, ddof=1) + 1e-5)).astype(x.dtype)


def nan_always(x):
    return np.full_like(x, np.nan)


def det_first_only(a):
    out = np.zeros(a.shape[:-2], a.dtype)
    out[0] = np.linalg.det(a[0])
    return out
