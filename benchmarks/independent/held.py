"""The operands through which no derivative passes. A difference must not move them."""

from typing import Any

from .losses import WEIGHTED
from .numbers import Array

HOLDING = {"stop_gradient", "embedding", *WEIGHTED}


def held(op: str, attrs: dict[str, Any], operands: list[Array], at_centre: list[Array]) -> list[Array]:
    """The operands of an op in `HOLDING`, with what it holds put back to the centre of the difference."""
    if op == "stop_gradient":
        return at_centre
    if op in WEIGHTED:
        return operands[:2] + at_centre[2:]
    index, weight = operands[0], operands[1].copy()
    if (row := attrs["padding_idx"]) is not None:
        weight[row] = at_centre[1][row]
    return [index, weight]
