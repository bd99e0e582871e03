"""assay fuzz --kernel examples/torch_backward.py:sine --like sin --on torch"""

from typing import Any

import torch


class Sine(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Any) -> Any:
        context.save_for_backward(x)
        return x.sin()

    @staticmethod
    def backward(context: Any, cotangent: Any) -> Any:
        return cotangent * context.saved_tensors[0].cos()


def sine(x: Any) -> Any:
    return Sine.apply(x)
