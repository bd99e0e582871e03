"""`interpolate`, as a filter along each axis of a signal that repeats its end samples."""

import math
from fractions import Fraction

import mpmath as mp

from .along_axes import Lane, along, total
from .convolutions import per_axis
from .numbers import Array, Number, Table

HALF = Fraction(1, 2)
# The parameter of Keys's cubic that PyTorch takes.
A = Fraction(-3, 4)


def cubic(distance: Fraction) -> Fraction:
    if distance <= 1:
        return (A + 2) * distance**3 - (A + 3) * distance**2 + 1
    return A * (distance - 1) * (distance - 2) ** 2


def taps(i: int, spacing: Fraction, mode: str, align_corners: bool) -> dict[int, Fraction]:
    """The weight of each sample in element i of the result."""
    if mode.startswith("nearest"):
        return {math.floor((i + HALF if mode == "nearest-exact" else i) * spacing): Fraction(1)}
    centre = i * spacing if align_corners else (i + HALF) * spacing - HALF
    left = math.floor(centre)
    if mode == "bicubic":
        return {j: cubic(abs(centre - j)) for j in range(left - 1, left + 3)}
    return {j: 1 - abs(centre - j) for j in (left, left + 1)}


def resampled(lane: Lane, n: int, scale_factor: float | None, mode: str, align_corners: bool) -> Lane:
    if align_corners:
        spacing = Fraction(len(lane) - 1, max(n - 1, 1))
    elif scale_factor:
        # On the border between two samples the decimal decides, as 10.5 / 2.1 is 5, and not its rounding.
        spacing = 1 / Fraction(str(scale_factor) if mode.startswith("nearest") else scale_factor)
    else:
        spacing = Fraction(len(lane), n)

    def term(j: int, weight: Fraction) -> Number:
        return lane[min(max(j, 0), len(lane) - 1)] * mp.mpf(weight.numerator) / weight.denominator

    return [total([term(*tap) for tap in taps(i, spacing, mode, align_corners).items()]) for i in range(n)]


def interpolate(x: Array, size: list[int] | None, scale_factor: float | None, mode: str, align_corners: bool) -> Array:
    sizes = per_axis(size or [math.floor(n * scale_factor) for n in x.shape[2:]], x.ndim - 2)
    for axis, n in enumerate(sizes.tolist(), 2):
        x = along(resampled)(x, axis, n=n, scale_factor=scale_factor, mode=mode, align_corners=align_corners)
    return x


OPS: Table = {"interpolate": interpolate}
