"""RMSNorm with a right forward pass, and a backward rule that returns 42."""

import torch


class RMS(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, w):
        ctx.save_for_backward(x, w)
        return torch.nn.functional.rms_norm(x, w.shape, w, 1e-6)

    @staticmethod
    def backward(ctx, g):
        x, w = ctx.saved_tensors
        return torch.full_like(x, 42), torch.full_like(w, 42)  # BUG


def rms(x, w):
    return RMS.apply(x, w)
