"""Products and transforms."""

import torch

from .parts import Tensor, blocks, kernel
from .reductions import lanewise_sum, sequential_sum


def split_k(a: Tensor, b: Tensor) -> Tensor:
    """Each part of the inner axis has a product of its own, and the products are added afterwards."""
    return torch.stack([a[:, block] @ b[block] for block in blocks(len(b))]).sum(0)


def tiled(a: Tensor, b: Tensor) -> Tensor:
    y = a.new_zeros(len(a), b.shape[1])
    for rows in blocks(len(a)):
        for inner in blocks(len(b)):
            y[rows] += a[rows, inner] @ b[inner]
    return y


def one_term_at_a_time(a: Tensor, b: Tensor) -> Tensor:
    return sequential_sum(a[:, None, :] * b.mT)


def cross_product(a: Tensor, b: Tensor) -> Tensor:
    return a.roll(-1, -1) * b.roll(1, -1) - a.roll(1, -1) * b.roll(-1, -1)


matmul = kernel(lambda a, b: a @ b, lambda g, a, b, y: (g @ b.mH, a.mH @ g))
matmul_split_k = kernel(split_k, lambda g, a, b, y: (split_k(g, b.mH), split_k(a.mH, g)))
matmul_tiled = kernel(tiled, lambda g, a, b, y: (tiled(g, b.mH), tiled(a.mH, g)))
matmul_loop = kernel(one_term_at_a_time, lambda g, a, b, y: (one_term_at_a_time(g, b.mH), one_term_at_a_time(a.mH, g)))
matvec = kernel(lambda a, x: lanewise_sum(a * x), lambda g, a, x, y: (g[:, None] * x.conj(), a.mH @ g))
vecdot = kernel(lambda a, b: lanewise_sum(a.conj() * b), lambda g, a, b, y: (g[..., None].conj() * b, g[..., None] * a))
batched_scores = kernel(lambda a, b: a @ b.mT, lambda g, a, b, y: (g @ b.conj(), g.mT @ a.conj()))
multi_dot = kernel(
    lambda a, b, c: a @ b @ c, lambda g, a, b, c, y: (g @ c.mH @ b.mH, a.mH @ (g @ c.mH), (a @ b).mH @ g)
)
cross = kernel(cross_product, lambda g, a, b, y: (cross_product(b.conj(), g), cross_product(g, a.conj())))
fft = kernel(lambda x: torch.fft.fft(x), lambda g, x, y: torch.fft.ifft(g, norm="forward"))
