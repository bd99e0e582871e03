"""A product that keeps its accumulator in bfloat16."""

import torch


def matmul(a, b):
    acc = torch.zeros(a.shape[0], b.shape[1], dtype=a.dtype)  # BUG: should be float32
    for k in range(0, a.shape[1], 32):
        acc += (a[:, k : k + 32].float() @ b[k : k + 32].float()).to(a.dtype)
    return acc
