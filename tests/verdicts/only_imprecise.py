"""Wrong formulas whose answers lie near the right ones."""

import torch


def relu(x):
    return torch.where(x > 0, x, 0.0)  # BUG: NaN becomes 0


def gelu(x):
    return torch.nn.functional.gelu(x, approximate="tanh")  # BUG: not erf
