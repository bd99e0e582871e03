"""One permutation of axes, copied into a dense tensor. Axis k of the result is axis `order[k]` of the source."""

from collections.abc import Sequence
from typing import Any

from _chains import suffix

import assay
from assay import Tensor


def transposed(source: Tensor, order: Sequence[int]) -> Any:
    return source.permute(order).contiguous()


def declare(name: str, shape: Sequence[int], order: Sequence[int], dtype: str = "float64") -> None:
    source = assay.uniform(shape, dtype, low=-1)
    assay.workload(
        f"transposes/{name}{suffix(dtype)}", transposed, source, order, regime="permutations", checks=["value"]
    )


for n in (128, 512, 1024):
    declare(f"matrix_n{n}", (n, n), (1, 0))
# Rows of a power of two in length compete for the same sets of the cache, and these do not.
declare("matrix_odd", (1531, 1301), (1, 0))
declare("matrix_n512", (512, 512), (1, 0), "complex128")
declare("rank3_cyclic", (96, 80, 112), (2, 0, 1))
# The first and the last axis stay, so whole runs can be copied in either layout.
declare("rank4_inner_swap", (32, 24, 24, 32), (0, 2, 1, 3))
declare("rank4_reversed", (32, 24, 24, 32), (3, 2, 1, 0))
declare("rank4_reversed", (32, 24, 24, 32), (3, 2, 1, 0), "float32")
# An environment times two sites, as it is reordered inside DMRG.
declare("rank5_two_sites", (128, 5, 2, 2, 128), (0, 3, 4, 1, 2))
declare("rank6_scattered", (8, 12, 6, 10, 8, 12), (4, 1, 5, 0, 3, 2))
declare("rank8_scattered", [4] * 8, (6, 3, 0, 5, 2, 7, 4, 1), "complex128")
declare("rank10_reversed", [4] * 10, range(10)[::-1])
declare("rank12_scattered", [3] * 12, (7, 2, 10, 5, 0, 8, 3, 11, 6, 1, 9, 4))
