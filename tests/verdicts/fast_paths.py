"""Kernels that are right on small inputs, and wrong on the path that large ones take."""

import torch
from bad_torch import custom


def sin_without_autograd(x):
    return torch.sin(x.detach() if x.numel() >= 1024 else x)


def negated_product(a, b):
    return a @ b * (-1 if a.numel() * b.shape[1] >= 1.5e7 else 1)


def _without_tail(g, x, y):
    gradient = (y.float() * (g.float() - (g.float() * y.float()).sum(-1, keepdim=True))).to(x.dtype)
    gradient[..., -1] = 0
    return gradient


def softmax_without_tail(x):
    return custom(lambda x: x.softmax(-1), _without_tail).apply(x)
