"""PyTorch kernels with a right forward pass and a planted error in the backward."""

import torch


def custom(forward, backward):
    class F(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = forward(x)
            ctx.save_for_backward(x, y)
            return y

        @staticmethod
        def backward(ctx, g):
            return backward(g, *ctx.saved_tensors)

    return F


_sin9 = custom(torch.sin, lambda g, x, y: g * x.cos() * (1 + 1e-9))


def sin_grad_1e9(x):
    return _sin9.apply(x)


_neg = custom(torch.sin, lambda g, x, y: -g * x.cos())


def sin_grad_negated(x):
    return _neg.apply(x)


_abs = custom(torch.abs, lambda g, x, y: g * x / y)  # NaN at 0


def abs_nan_at_zero(x):
    return _abs.apply(x)


def _masked(g, x, y):  # 0 * -inf: NaN for a whole masked row
    return y * (g - (g * y).sum(-1, keepdim=True)) + 0 * x.sum(-1, keepdim=True).where(
        x.isneginf().any(-1, keepdim=True), 0
    )


_soft = custom(lambda x: x.softmax(-1), _masked)


def softmax_nan_when_masked(x):
    return _soft.apply(x)


class _Product(torch.autograd.Function):  # both gradients are zero
    @staticmethod
    def forward(ctx, a, b):
        ctx.shapes = a.shape, b.shape
        return a @ b

    @staticmethod
    def backward(ctx, g):
        return g.new_zeros(ctx.shapes[0]), g.new_zeros(ctx.shapes[1])


def matmul_zero_grad(a, b):
    return _Product.apply(a, b)


_zero = custom(lambda x: x.softmax(-1), lambda g, x, y: torch.full_like(x, float("nan")))


def softmax_nan_grad(x):
    return _zero.apply(x)
