"""Kernels that are wrong only past 4,096 along one axis."""

import torch


def silu_columns(x):
    y = torch.nn.functional.silu(x)
    return torch.cat([y[..., :4096], torch.zeros_like(y[..., 4096:])], -1)  # BUG: one block of 4096, no loop


def softmax_rows(x):
    y = x.reshape(-1, x.shape[-1]).softmax(-1)
    return torch.cat([y[:4096], torch.zeros_like(y[4096:])]).reshape(x.shape)  # BUG: the grid is capped
