"""What a kernel computes, where no single op says it."""

import assay
from assay import Tensor


def gate(x: Tensor, y: Tensor) -> Tensor:
    result: Tensor = assay.sin(x) * y
    return result
