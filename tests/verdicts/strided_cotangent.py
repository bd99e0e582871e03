"""A backward rule that reads its cotangent as if it were contiguous, as a pointer-based kernel does."""

import torch


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(context, w):
        (x,) = context.saved_tensors
        memory = torch.empty(0, dtype=w.dtype).set_(w.untyped_storage())[w.storage_offset() :]
        flat = torch.cat([memory, memory.new_zeros(w.numel())])[: w.numel()]  # Past the end it reads zeros.
        return 2 * x * flat.view(w.shape)


def square(x):
    return Square.apply(x)
