"""Kernels that move elements and compute nothing, until a gradient is added up."""

import torch
import torch.nn.functional as F

from .parts import kernel

transpose = kernel(lambda x: x.mT.clone(memory_format=torch.contiguous_format), lambda g, x, y: g.mT)
flip = kernel(lambda x: x.flip(-1), lambda g, x, y: g.flip(-1))
tril = kernel(lambda x: x.tril(), lambda g, x, y: g.tril())
pad = kernel(lambda x: F.pad(x, (1, 2)), lambda g, x, y: g[..., 1:-2])
cat = kernel(lambda a, b: torch.cat([a, b], -1), lambda g, a, b, y: g.split([a.shape[-1], b.shape[-1]], -1))
gather = kernel(
    lambda x, index: x.gather(1, index), lambda g, x, index, y: (torch.zeros_like(x).scatter_add(1, index, g), None)
)
embedding = kernel(lambda x, index: x[index], lambda g, x, index, y: (torch.zeros_like(x).index_add(0, index, g), None))
