"""Contractions in a stated order, so that every library does the same arithmetic."""

from typing import Any

from _chains import random_mps
from _network import LABELS, PATHS, SHAPES

import assay
from assay import Random, Tensor


def contract_pair(equation: str, a: Tensor, b: Tensor) -> Any:
    return assay.einsum(equation, a, b, path=[(0, 1)])


def pair(name: str, equation: str, a: Random, b: Random, quick: bool = False) -> None:
    assay.workload(
        f"einsum/{name}", contract_pair, equation, a, b, regime="permutations", quick=quick, checks=["value"]
    )


def inner_product(bra: list[Tensor], ket: list[Tensor]) -> Any:
    """One einsum that zips two real matrix product states together from the left."""
    operands: list[Tensor] = []
    labels: list[list[int]] = []
    for site, tensors in enumerate(zip(bra, ket, strict=True)):
        spin = 3 * site + 2
        operands += tensors
        labels += [[bond, spin, bond + 3] for bond in (3 * site, 3 * site + 1)]
    # Each result goes to the end of the list, and then meets the tensor at its front.
    path = [(0, 1)] + [(0, last) for last in range(len(operands) - 2, 0, -1)]
    return assay.einsum(operands, inputs=labels, output=[], path=path)


def contract_network(operands: list[Tensor], library: str) -> Any:
    return assay.einsum(operands, inputs=LABELS, output=[], path=PATHS[library])


pair("matmul_256", "ij,jk->ik", assay.normal((256, 256)), assay.normal((256, 256)), quick=True)
pair("matmul_complex_192", "ij,jk->ik", assay.normal((192, 192), "complex128"), assay.normal((192, 192), "complex128"))
pair("batched_64x32", "bij,bjk->bik", assay.normal((64, 32, 32)), assay.normal((64, 32, 32)), quick=True)
# Little arithmetic, and no axis stays beside its neighbour.
pair("permuted_rank9", "abcdefghi,hxby->ygeicxfad", assay.normal([4] * 9), assay.normal([4] * 4), quick=True)
assay.workload(
    "einsum/mps_inner_n24_chi64",
    inner_product,
    random_mps(24, 64),
    random_mps(24, 64),
    regime="permutations",
    quick=True,
    checks=["value"],
)
for n in (8, 32, 128):
    state = random_mps(n, 8)
    assay.workload(f"einsum/mps_inner_n{n}_chi8", inner_product, state, state, regime="permutations", checks=["value"])
for source in PATHS:
    # Each tensor has one and a half bonds of 4 to itself, so this deviation keeps the result near 1.
    tensors = [assay.normal(shape, deviation=8**-0.5) for shape in SHAPES]
    assay.workload(
        f"einsum/regular_{source}", contract_network, tensors, source, regime="permutations", checks=["value"]
    )
