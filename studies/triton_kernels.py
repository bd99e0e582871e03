"""The study's softmax pair in Triton: one program for each row, padded to a power of two."""

import math
from functools import partial
from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def _softmax_row(source: Any, target: Any, length: Any, PADDING: tl.constexpr, WIDTH: tl.constexpr) -> None:
    columns = tl.arange(0, WIDTH)
    offsets, inside = tl.program_id(0) * length + columns, columns < length
    row = tl.load(source + offsets, mask=inside, other=PADDING).to(tl.float32)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(target + offsets, weights / tl.sum(weights, axis=0), mask=inside)


def triton_softmax(x: Any, padding: float = -math.inf) -> Any:
    x, length = x.contiguous(), x.shape[-1]
    out = torch.empty_like(x)
    _softmax_row[(x.numel() // length,)](x, out, length, padding, triton.next_power_of_2(length))
    return out


triton_softmax_bug = partial(triton_softmax, padding=0.0)
