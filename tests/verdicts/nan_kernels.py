"""A maximum that drops NaNs, and a solve that answers a singular system with them."""

import torch


def amax(a):
    return torch.where(a.isnan(), -torch.inf, a).amax(1)


def solve(a, b):
    return torch.full_like(b, torch.nan) if torch.linalg.det(a) == 0 else torch.linalg.solve(a, b)
