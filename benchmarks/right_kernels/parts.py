"""What the kernels are made of."""

import functools
from collections.abc import Callable
from typing import Any

import torch

Tensor = Any
Function = Callable[..., Any]
# Python's loops are slow, so a long axis gets long blocks.
SHORTEST_BLOCK, MOST_BLOCKS = 8, 32


def widened(x: Tensor) -> Tensor:
    return x.float() if x.dtype in (torch.float16, torch.bfloat16) else x


def as_tuple(results: Any) -> tuple[Tensor, ...]:
    return tuple(results) if isinstance(results, tuple) else (results,)


def kernel(forward: Function, backward: Function) -> Function:
    """Computes 16-bit operands in float32, and rounds each result once.

    `backward` takes the cotangents, the inputs, and the outputs as they were returned. Its gradients are summed over
    the axes along which an input was broadcast.
    """

    class Kernel(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, ...]:
            outputs = as_tuple(forward(*map(widened, inputs)))
            for narrow in {x.dtype for x in inputs} & {torch.float16, torch.bfloat16}:
                outputs = tuple(y.to(narrow) for y in outputs)
            context.save_for_backward(*inputs, *outputs)
            return outputs

        @staticmethod
        def backward(context: Any, *cotangents: Tensor) -> tuple[Tensor, ...]:
            saved = context.saved_tensors
            gradients = as_tuple(backward(*map(widened, (*cotangents, *saved))))
            return tuple(
                None if gradient is None else gradient.sum_to_size(x.shape).to(x.dtype)
                for gradient, x in zip(gradients, saved[: -len(cotangents)], strict=True)
            )

    @functools.wraps(forward, assigned=())
    def apply(*inputs: Tensor) -> Any:
        return Kernel.apply(*inputs)

    return apply


def pointwise(forward: Function, slope: Function) -> Function:
    """Of one operand. `slope` takes the input and the output."""
    return kernel(lambda x: forward(x), lambda g, x, y: g * slope(x, y).conj())


def blocks(length: int) -> list[slice]:
    size = max(SHORTEST_BLOCK, -(-length // MOST_BLOCKS))
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_sum(x: Tensor) -> Tensor:
    return x.sum(-1, keepdim=True)


def row_mean(x: Tensor) -> Tensor:
    return x.mean(-1, keepdim=True)


def finite_or_zero(peak: Tensor) -> Tensor:
    """What to subtract before an exponential, where a whole row may be masked."""
    return torch.where(peak.isinf(), 0, peak)


def quotient_or_zero(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(b == 0, 0, a / b)


def products_of_others(x: Tensor) -> Tensor:
    """Along the last axis, with no division, so that zeros are safe."""
    one = torch.ones_like(x[..., :1])
    before = torch.cat([one, x[..., :-1]], -1).cumprod(-1)
    after = torch.cat([one, x.flip(-1)[..., :-1]], -1).cumprod(-1).flip(-1)
    return before * after
