"""A right Triton kernel. In bfloat16, the interpreter left to itself multiplies the raw bits."""

import torch
import triton
import triton.language as tl


@triton.jit
def _product(a, b, y, n):
    i = tl.program_id(0) * 4096 + tl.arange(0, 4096)
    tl.store(y + i, tl.load(a + i, i < n) * tl.load(b + i, i < n), i < n)


def product(a, b):
    y = torch.empty(a.shape, dtype=a.dtype)
    _product[(triton.cdiv(y.numel(), 4096),)](a.contiguous(), b.contiguous(), y, y.numel())
    return y
