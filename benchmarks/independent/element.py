"""Whether a library's answer for one element is further from the truth than rounding explains."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import mpmath as mp

from . import elementwise
from .numbers import NoTruthError, Number, each, largest_size
from .program import Noise, Tensors
from .quantity import DIRECTIONAL_ORDERS, FEWEST_BITS, GRADIENTS, Quantity

# The steps to try, in bits below the smallest input.
FINENESSES = (120, 180, 400, 1200)
REPLAYS = 8
# An error must be this many times the largest that the replays show.
MARGIN = 8
ANY_BRANCH = ("logaddexp", "logsumexp", "logcumsumexp")


@dataclass(frozen=True)
class Opinion:
    holds: bool
    why: str


def text(x: Number) -> str:
    return str(mp.nstr(x, 9))


def are_same(a: Number, b: Number, got: Number, floor: float) -> bool:
    """To far less than the library's error."""
    if not (mp.isfinite(a) and mp.isfinite(b)):
        return text(a) == text(b)
    return bool(abs(a - b) <= 1e-6 * (abs(got - b) if mp.isfinite(got) else 1 + abs(b)) + 1e-25 * abs(b) + floor)


def settled(quantity: Quantity, got: Number) -> tuple[Number, int]:
    """The truth, and the step that gives it."""
    coarse = quantity.estimate(FINENESSES[0])
    for fineness, finer in itertools.pairwise(FINENESSES):
        fine = quantity.estimate(finer)
        if are_same(coarse, fine, got, quantity.program.format.smallest_normal):
            # Estimates that share no digit are the differences' own errors around a zero.
            return 0 * fine if abs(fine - coarse) > abs(fine) / 2 else fine, fineness
        coarse = fine
    raise NoTruthError("the differences do not settle")


def estimate(quantity: Quantity, fineness: int, aside: Tensors | None = None, noise: Noise | None = None) -> Number:
    """NaN outside the program's domain."""
    try:
        return (quantity.disturbed(noise) if noise else quantity).estimate(fineness, aside)
    except NoTruthError:
        return mp.nan


def one_sided(quantity: Quantity, fineness: int) -> list[Number]:
    ways = [unit for _, unit in quantity.units()] if quantity.check in GRADIENTS else []
    ways.append(quantity.direction)
    opposites = [{name: each(lambda x: -x, v) for name, v in way.items()} for way in ways]
    return list(filter(mp.isfinite, (estimate(quantity, fineness, aside=way) for way in ways + opposites)))


def allowance(quantity: Quantity, truth: Number, fineness: int) -> Number:
    form = quantity.program.format
    replays = [estimate(quantity, fineness, noise=Noise(form.roundoff, seed)) for seed in range(REPLAYS)]
    spread = max((abs(each - truth) for each in replays if mp.isfinite(each)), default=0)
    scale = abs(truth)
    if truth == 0 and quantity.order:
        # A derivative that is zero may be computed from terms that cancel, of about this size.
        values = quantity.program.values(quantity.point)
        scale = largest_size(*(values[name] for name in quantity.program.outputs))
        scale *= largest_size(*quantity.direction.values()) ** DIRECTIONAL_ORDERS[quantity.check]
        scale *= largest_size(*quantity.cotangent.values()) if quantity.check in GRADIENTS else 1
        scale /= (largest_size(*quantity.point.values()) or 1) ** quantity.order
    # The errors of a sum's partial results grow with its length.
    shapes = {x.shape for x in quantity.point.values()}
    has_sums = len(shapes) > 1 or any(step["op"] not in elementwise.OPS for step in quantity.program.steps)
    longest = max((size for shape in shapes for size in shape), default=1) if has_sums else 1
    return MARGIN * math.sqrt(longest) * max(spread, form.roundoff * scale) + form.smallest_normal


def is_beyond(x: Number, largest: float) -> bool:
    return bool(max(abs(x.real), abs(x.imag)) > largest)


def overflows_on_the_way(quantity: Quantity) -> bool:
    """A lone op's value has no way to overflow on."""
    program = quantity.program
    values = program.values(quantity.point)
    names = [name for step in program.steps for name in step["out"] if quantity.order or name not in program.outputs]
    return any(mp.isfinite(x) and is_beyond(x, program.format.largest) for name in names for x in values[name].flat)


def follows_flushed_inputs(quantity: Quantity, got: Number, fineness: int, allowed: Number) -> bool:
    """A library may take subnormal inputs for zero."""
    smallest = quantity.program.format.smallest_normal
    if not any(0 < abs(x) < smallest for values in quantity.point.values() for x in values.flat):
        return False
    point = {name: each(lambda x: x * 0 if abs(x) < smallest else x, values) for name, values in quantity.point.items()}
    flushed = estimate(replace(quantity, point=point), fineness)
    return not mp.isfinite(flushed) or abs(got - flushed) <= allowed + 1e-2 * abs(flushed)


def on_nearest_branch(quantity: Quantity, got: Number, truth: Number) -> Number:
    steps = quantity.program.steps
    if quantity.order or len(steps) > 1 or steps[0]["op"] not in ANY_BRANCH or not mp.isfinite(got - truth):
        return got
    return got - 2j * mp.pi * mp.nint((got - truth).imag / (2 * mp.pi)) if got.imag else got


def opinion_at_kink(quantity: Quantity, got: Number, sides: list[Number], allowed: Number) -> tuple[bool, str]:
    if quantity.order > 1 or any(is_beyond(each, quantity.program.format.largest) for each in sides):
        return False, "there is no derivative here"
    between = all(
        min(map(part, sides)) - allowed <= part(got) <= max(map(part, sides)) + allowed for part in (mp.re, mp.im)
    )
    return not between, f"a kink, with one-sided derivatives {', '.join(sorted({*map(text, sides)}))}"


def weigh_where_smooth(quantity: Quantity, got: Number, truth: Number, fineness: int) -> tuple[bool, str]:
    form = quantity.program.format
    if not mp.isfinite(truth):
        is_same = mp.isnan(got) if mp.isnan(truth) else got == truth
        # Libraries do not agree on the parts of a complex number that is not finite.
        is_open = quantity.order or (isinstance(got, mp.mpc) and not mp.isfinite(got))
        return not (is_same or is_open), "the truth is not finite"
    allowed = allowance(quantity, truth, fineness)
    if follows_flushed_inputs(quantity, got, fineness, allowed):
        return False, "it is right if subnormal inputs are zero"
    if mp.isfinite(got):
        error = abs(on_nearest_branch(quantity, got, truth) - truth)
        return error > allowed, f"error {mp.nstr(error, 3)}, rounding explains {mp.nstr(allowed, 3)}"
    if is_beyond(truth, form.largest - allowed / MARGIN) or overflows_on_the_way(quantity):
        return False, "the dtype's range is exceeded"
    return True, f"rounding explains {mp.nstr(allowed, 3)}"


def is_claimed(truth: Number, got: Number, claimed: Any) -> bool:
    """Whether the finding states this truth. If not, a mistake in a formula here could convict any library."""
    stated = mp.mpc(*claimed) if isinstance(claimed, list) else mp.mpf(claimed)
    if not (mp.isfinite(truth) and mp.isfinite(stated)):
        return bool(mp.isfinite(truth) == mp.isfinite(stated))
    return bool(abs(stated - truth) <= (abs(got - truth) if mp.isfinite(got) else 1 + abs(truth)) / 10)


def weigh(quantity: Quantity, got: Number, truth: Number, fineness: int, claimed: Any) -> tuple[bool, str]:
    form = quantity.program.format
    sides = one_sided(quantity, fineness) if quantity.order and mp.isfinite(truth) else []
    if not all(are_same(each, truth, got, form.smallest_normal) for each in sides):
        slack = MARGIN * form.roundoff * max(map(abs, sides))
        return opinion_at_kink(quantity, got, [truth, *sides], slack)
    holds, why = weigh_where_smooth(quantity, got, truth, fineness)
    if holds and claimed is not None and not is_claimed(truth, got, claimed):
        return False, f"the finding says that the truth is {claimed}"
    return holds, why


def opinion_on(quantity: Quantity, got: Number, claimed: Any = None) -> Opinion:
    """`claimed` is the finding's own truth, as it is written there. It can only count against the finding."""
    with mp.workprec(FEWEST_BITS):
        truth, fineness = settled(quantity, got)
        holds, why = weigh(quantity, got, truth, fineness, claimed)
    return Opinion(bool(holds), f"{quantity.name}{list(quantity.index)}: got {text(got)}, true {text(truth)}; {why}")
