"""assay fuzz --kernel examples/triton_add.py:add --like add"""

from typing import Any

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def _add_block(x: Any, y: Any, out: Any, size: Any, WIDTH: tl.constexpr) -> None:
    offsets = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    inside = offsets < size
    tl.store(out + offsets, tl.load(x + offsets, mask=inside) + tl.load(y + offsets, mask=inside), mask=inside)


def add(x: Any, y: Any) -> Any:
    x, y = x.contiguous(), y.contiguous()
    out = torch.empty_like(x)
    _add_block[(triton.cdiv(x.numel(), BLOCK),)](x, y, out, x.numel(), BLOCK)
    return out
