"""One element of a value or derivative, by central differences at hundreds of digits."""

import itertools
import math
from dataclasses import dataclass, replace

import mpmath as mp

from .matrices import adjoint
from .numbers import Number, Tied, UncheckedError, each, is_complex, largest_size, zeros
from .program import Noise, Program, Tensors

# How often each check differentiates along the direction.
DIRECTIONAL_ORDERS = {"value": 0, "jvp": 1, "jvp2": 2, "jvp3": 3, "vjp": 0, "hvp": 1, "third": 2}
GRADIENTS = ("vjp", "hvp", "third")
FEWEST_BITS = 1000


def moved(point: Tensors, direction: Tensors, distance: Number) -> Tensors:
    def add(x: Number, v: Number) -> Number:
        # An element that stays keeps the sign of its zero.
        return x + v * distance if v and distance else x

    return {name: each(add, x, direction[name]) if name in direction else x for name, x in point.items()}


@dataclass(frozen=True)
class Quantity:
    program: Program
    check: str
    # An output's, or for a gradient an input's.
    name: str
    index: tuple[int, ...]
    point: Tensors
    direction: Tensors
    cotangent: Tensors
    noise: Noise | None = None

    @property
    def order(self) -> int:
        return DIRECTIONAL_ORDERS[self.check] + (self.check in GRADIENTS)

    def disturbed(self, noise: Noise) -> "Quantity":
        """With every input, probe and intermediate result off by a rounding."""
        point = {
            name: noise.by_parts(name, x) if name in self.program.floating else x for name, x in self.point.items()
        }
        direction = {name: noise.by_parts(f"direction {name}", x) for name, x in self.direction.items()}
        cotangent = {name: noise.by_parts(f"cotangent {name}", x) for name, x in self.cotangent.items()}
        # This fixes the noise's scales.
        self.program.values(point, noise)
        return replace(self, point=point, direction=direction, cotangent=cotangent, noise=noise)

    def sizes(self) -> tuple[Number, Number]:
        """The smallest and the largest of 1 and the inputs' parts that are not zero."""
        parts = [part for name in self.program.floating for x in self.point[name].flat for part in (x.real, x.imag)]
        sizes = [mp.mpf(1), *(abs(part) for part in parts if part != 0 and mp.isfinite(part))]
        return min(sizes), max(sizes)

    def bits(self, fineness: int) -> int:
        smallest, largest = self.sizes()
        lost = fineness + int(mp.log(largest / smallest, 2))
        return max(FEWEST_BITS, (self.order + 1) * lost + 2 * fineness)

    def units(self) -> list[tuple[complex, Tensors]]:
        """For a gradient, each part of the element with the direction that picks it out."""
        x, units = self.point[self.name], []
        for part in (1, 1j) if is_complex(x[self.index]) else (1,):
            unit = zeros(*x.shape)
            unit[self.index] = mp.mpmathify(part)
            units.append(
                (part, {self.name: (unit + adjoint(unit)) / 2 if self.program.is_hermitian(self.name) else unit})
            )
        return units

    def observed(self, point: Tensors, centre: Tensors | None) -> Number:
        values = self.program.values(point, self.noise, centre)
        if self.check not in GRADIENTS:
            if isinstance(values[self.name][self.index], Tied):
                raise UncheckedError("tied elements may come in any order")
            return values[self.name][self.index]
        pairs = (pair for name, w in self.cotangent.items() for pair in zip(w.flat, values[name].flat, strict=True))
        # An output that a mask has made infinite does not move.
        return sum((mp.re(mp.conj(w) * y) for w, y in pairs if not mp.isinf(y)), mp.mpf(0))

    def difference(self, point: Tensors, step: Number, centre: Tensors | None) -> Number:
        count, total = DIRECTIONAL_ORDERS[self.check], mp.mpf(0)
        if count == 0:
            return self.observed(point, centre)
        step /= largest_size(*self.direction.values()) or 1
        for k in range(count + 1):
            beside = moved(point, self.direction, (count / 2 - k) * step)
            total += (-1) ** k * math.comb(count, k) * self.observed(beside, centre)
        return total / step**count

    def estimate(self, fineness: int, aside: Tensors | None = None) -> Number:
        """With a step of 2^-fineness of the smallest input. `aside` first moves the point by much more than a step."""
        with mp.workprec(self.bits(fineness)):
            step = mp.ldexp(1, mp.frexp(self.sizes()[0])[1] - fineness)
            point = self.point
            if aside:
                point = moved(point, aside, mp.ldexp(step, fineness // 3) / (largest_size(*aside.values()) or 1))
            centre = self.program.centre(point, self.noise) if self.order else None
            if self.check not in GRADIENTS:
                return self.difference(point, step, centre)
            return sum(
                part * side * self.difference(moved(point, unit, side * step), step, centre) / (2 * step)
                for (part, unit), side in itertools.product(self.units(), (1, -1))
            )
