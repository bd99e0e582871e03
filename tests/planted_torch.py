"""The real PyTorch worker, with twelve faults of different kinds planted in the library."""

import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parent.parent / "workers" / "python"))
sys.dont_write_bytecode = True
sys.argv.insert(1, "torch")

from assay_worker import __main__  # noqa: E402

# Forward mode compiles some of PyTorch's own functions when it is first used, and cannot compile the planted ones.
torch.func.jvp(torch.sin, (torch.ones(()),), (torch.ones(()),))


def planted(module, name):
    def plant(fault):
        right = getattr(module, name)
        setattr(module, name, lambda *arguments, **options: fault(right, *arguments, **options))

    return plant


@planted(torch, "asinh")
def large_inputs(right, x):
    return torch.where(x.abs() > 50, right(x) / 2, right(x))


@planted(torch.linalg, "det")
def singular_matrices(right, x):
    y = right(x)
    return torch.where(torch.linalg.matrix_rank(x.detach().nan_to_num(0, 0, 0)) < x.shape[-1], y.detach(), y)


@planted(torch, "sum")
def lost_tail(right, x, **options):
    length = x.shape[-1] if x.ndim else 0
    return right(torch.where(torch.arange(length) < length // 8 * 8, x, 0) if length > 8 else x, **options)


@planted(torch, "square")
def missing_conjugate(right, x):
    return right(x).detach() + (x - x.detach()) * 2 * x.detach().conj() if x.is_complex() else right(x)


@planted(torch, "cumsum")
def views(right, x, dim):
    return right(x, dim) if x.is_contiguous() else right(x.flip(dim), dim)


@planted(torch, "cos")
def one_dtype(right, x):
    return right(x) * 1.01 if x.dtype == torch.float32 else right(x)


@planted(torch, "matmul")
def batches(right, a, b):
    if max(a.ndim, b.ndim) > 2:
        raise RuntimeError("the strides of the batch do not match")
    return right(a, b)


@planted(torch, "neg")
def special_point(right, x):
    root = torch.where(x == 0, x, 1).sqrt()
    return right(x) + (root - root.detach())


@planted(torch, "erf")
def negative_inputs(right, x):
    y = right(x)
    return torch.where(x < 0, 2 * y.detach() - y, y)


@planted(torch, "amax")
def swallowed_nan(right, x, **options):
    return right(torch.where(x.isnan(), -1, x), **options)


@planted(torch, "var")
def ignored_attribute(right, x, correction, **options):
    return right(x, correction=correction or 1, **options)


@planted(torch, "softmax")
def wrong_axis(right, x, _dim):
    return right(x, -1)


__main__.main()
