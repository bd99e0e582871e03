"""A module that folds its scale into its weights, beside the plain module that it must be like.

./dev assay fuzz --on torch --kernel examples/torch_module.py:Fused --like examples/torch_module.py:Block
"""

import torch
from torch.nn import functional


class Block(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(width, 2 * width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.silu(self.layer(x) / 2)


class Fused(Block):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.silu(functional.linear(x, self.layer.weight / 2, self.layer.bias / 2))


def get_init_inputs() -> list[int]:
    return [24]


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(16, 24)]
