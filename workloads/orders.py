"""One contraction, with the same arithmetic in a friendly and in a hostile order of indices.

The friendly order is a matrix product as it stands. In the hostile one, no axis stays beside its neighbour.
"""

from typing import Any

from _chains import suffix

import assay
from assay import Tensor

CONTRACTED = 3


def contract(big: Tensor, small: Tensor, hostile: bool) -> Any:
    rank = big.ndim
    axes, fresh = list(range(rank)), list(range(rank, rank + CONTRACTED))
    summed = [rank - 2, 0, rank // 2 - 1] if hostile else axes[-CONTRACTED:]
    output = [axis for axis in axes if axis not in summed] + fresh
    if hostile:
        output = output[::-2] + output[-2::-2]
    return assay.einsum([big, small], inputs=[axes, summed + fresh], output=output)


for n, extent in [(6, 4), (8, 4), (12, 3), (16, 2), (20, 2), (24, 2)]:
    for dtype in ["float64", "complex128"] if n in (8, 16) else ["float64"]:
        for order in ("friendly", "hostile"):
            assay.workload(
                f"orders/rank{n}_{order}{suffix(dtype)}",
                contract,
                assay.uniform([extent] * n, dtype, low=-1),
                assay.uniform([extent] * 2 * CONTRACTED, dtype, low=-1),
                order == "hostile",
                regime="permutations",
                quick=n in (8, 16) and dtype == "float64",
                checks=["value"],
            )
