"""Compares each right kernel, in each of its dtypes, with PyTorch's own function and autograd in double precision.

It runs in PyTorch's environment. Its argument is the folder that holds `right_kernels`.
"""

import functools
import importlib
import math
import sys

import torch
import torch.nn.functional as F

sys.path.insert(0, sys.argv[1])
from right_kernels.table import ENTRIES

# Long enough for several blocks, and different, so that axes cannot be confused.
SIZES = {"M": 11, "N": 19, "K": 21, "L": 5, "A": 4, "B": 3, "H": 2, "T": 13, "S": 10, "D": 8}
ORDER = 4
POSITIVE = ("log", "log2", "log10", "log1p", "sqrt", "rsqrt", "pow", "logit")
WITHIN_ONE = ("asin", "acos", "atanh", "erfinv", "tan", "logit")
NEAR_ONE = ("prod", "cumprod", "acosh", "reciprocal", "div")
# Where the op is not PyTorch's function of that name, called with the entry's attributes.
BUILT_INS = {
    "definitions.py:swiglu": lambda a, b: F.silu(a) * b,
    "definitions.py:attention": F.scaled_dot_product_attention,
    "definitions.py:causal_attention": functools.partial(F.scaled_dot_product_attention, is_causal=True),
    "layer_norm": lambda x, weight, bias: F.layer_norm(x, x.shape[-1:], weight, bias),
    "rms_norm": lambda x, weight, eps: F.rms_norm(x, x.shape[-1:], weight, eps),
    "einsum": lambda a, b, equation: torch.einsum(equation, a, b),
    "multi_dot": lambda *factors: torch.linalg.multi_dot(factors),
    "cat": lambda *parts, dim: torch.cat(parts, dim),
    "gather": lambda x, index, dim: x.gather(dim, index),
    "index_select": lambda x, index, dim: x.index_select(dim, index),
    # PyTorch's own has a slope of 1/6 in single precision, whatever the dtype.
    "hardsigmoid": lambda x: F.relu6(x + 3) / 6,
    # Only the Hermitian part of this gradient is defined.
    "cholesky": lambda a: torch.linalg.cholesky((a + a.mH) / 2),
    "fft": torch.fft.fft,
    **{
        name: functools.partial(getattr(torch, name), dim=-1)
        for name in ("softmax", "log_softmax", "cumsum", "cumprod", "logcumsumexp")
    },
}
# What no choice of signs or phases changes.
INVARIANTS = {
    "svd": lambda u, s, vh: (s, u[..., :, None, :] * vh.mT[..., None, :, :]),
    "eigh": lambda w, v: (w, v[..., :, None, :] * v.conj()[..., None, :, :]),
}


def shapes_of(entry, sizes):
    shapes = entry.shapes.replace("...", "2").split(";")
    names = [[axis.partition("=")[0] for axis in shape.split(",")] for shape in shapes]
    return [[sizes.get(name) or int(name) for name in shape] for shape in names]


def inputs_of(entry, op, sizes, dtype):
    wide = torch.complex128 if dtype.is_complex else torch.float64
    first, *others = (2 * torch.randn(shape, dtype=wide) for shape in shapes_of(entry, sizes))
    if op in WITHIN_ONE:
        first = 0.8 * first / (1 + first.abs())
    if op in POSITIVE:
        first = first.abs() + 0.1 if not dtype.is_complex else first
    if op in NEAR_ONE:
        first, *others = (1.5 + 0.3 * x / (1 + x.abs()) for x in (first, *others))
        first = first / 1.5 if "prod" in op else first
    if op == "pow":
        others = [others[0] / 4]
    if entry.family == "linear_algebra":
        # Values that are far apart, and far from zero.
        first = first / 16 + torch.eye(*first.shape[-2:]) * torch.arange(1, first.shape[-1] + 1)
        first = (first + first.mH) / 2 if op in ("cholesky", "eigh", "eigvalsh") else first
    inputs = [x.to(dtype) for x in (first, *others)]
    if op == "where":
        inputs[0] = first.real > 0
    if op in ("gather", "index_select"):
        inputs[1] = torch.randint(first.shape[entry.attrs["dim"]], others[0].shape)
    if op == "nansum":
        inputs[0][..., 1] = math.nan
    return inputs


def widest(x):
    return x.to(torch.complex128) if x.is_complex() else x.double() if x.is_floating_point() else x


def values_and_gradients(function, op, inputs):
    inputs = [x.detach().requires_grad_(x.is_floating_point() or x.is_complex()) for x in inputs]
    outputs = function(*inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    outputs = INVARIANTS[op](*outputs) if op in INVARIANTS else outputs
    # Small integers are the same cotangent in every dtype.
    generator = torch.Generator().manual_seed(1)
    parts = [torch.randint(-3, 4, (2, *y.shape), generator=generator) for y in outputs]
    weights = [w[0] + 4 + 1j * w[1] if y.is_complex() else w[0] + 0.5 for w, y in zip(parts, outputs, strict=True)]
    loss = sum((widest(y) * w).real.sum() for y, w in zip(outputs, weights, strict=True))
    return [*outputs, *torch.autograd.grad(loss, [x for x in inputs if x.requires_grad])]


def roundings_apart(entry, sizes, dtype):
    """The largest error of a tensor, in epsilons of its largest element."""
    op = entry.like or entry.name
    kernel = getattr(importlib.import_module(f"right_kernels.{entry.family}"), entry.name)
    built_in = BUILT_INS.get(op) or next(getattr(each, op) for each in (torch.linalg, F, torch) if hasattr(each, op))
    inputs = inputs_of(entry, op, sizes, dtype)
    got = values_and_gradients(kernel, op, inputs)
    right = values_and_gradients(functools.partial(built_in, **entry.attrs), op, list(map(widest, inputs)))
    errors = []
    for mine, theirs in zip(got, right, strict=True):
        assert mine.shape == theirs.shape, entry.name
        assert mine.dtype in (dtype, dtype.to_real()), entry.name
        errors.append((widest(mine) - theirs).abs().max() / theirs.abs().max().clamp(min=1e-300))
    return torch.stack(errors).max().item() / torch.finfo(dtype).eps


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    differing = set()
    for entry in ENTRIES:
        small = [SIZES | {"M": rows, "N": ORDER} for rows in (ORDER - 1, ORDER, ORDER + 2)]
        for sizes in small if entry.family == "linear_algebra" else [SIZES]:
            for dtype in (getattr(torch, name) for name in entry.dtypes.split(",")):
                # 16-bit kernels compute in float32, so they lose little beside the rounding of their results.
                allowed = 4 if dtype.itemsize == 2 else 64
                if not (apart := roundings_apart(entry, sizes, dtype)) <= allowed:
                    print(f"{entry.name} in {dtype} is {apart:.3g} epsilons off")
                    differing.add(entry.name)
    print(f"{len(ENTRIES) - len(differing)} of {len(ENTRIES)} kernels agree")


main()
