"""The kernel cuts the autograd graph, so a model that uses it does not train."""

import torch


def silu(x):
    return torch.nn.functional.silu(x.detach())
