"""Whether one finding holds, given what the library does on its case."""

import json
import re
from typing import Any

import mpmath as mp
import numpy as np

from .element import Opinion, opinion_on
from .factors import has_raw_factors, opinion_on_factors
from .matrices import adjoint, svd
from .numbers import Array, NoTruthError, UncheckedError, array, largest_size, number, zeros
from .program import NORMWISE, Noise, Program, Tensors
from .quantity import FEWEST_BITS, GRADIENTS, Quantity
from .reproducers import Outcome

# Where a finding names no element, so many are tried.
MOST_ELEMENTS = 64


def is_same_failure(reason: str, error: str) -> bool:
    """Rust prints an error's fields and not its sentence, so only their words can be compared."""
    theirs, ours = (set(re.findall(r"[a-z]{4,}", each.lower())) - {"error"} for each in (reason, error))
    return len(theirs & ours) >= min(2, len(theirs), len(ours))


def lacks_column_rank(a: Array, roundoff: float) -> bool:
    members = (svd(a[at])[1] for at in np.ndindex(a.shape[:-2]))
    return a.shape[-2] < a.shape[-1] or any(len(s) and s[-1] <= max(a.shape) * roundoff * s[0] for s in members)


def opinion_on_error(program: Program, error: str) -> Opinion:
    """A library may decline a matrix that rounding could make singular."""
    exact = program.values(program.inputs)
    for step in program.steps:
        if step["op"] == "lstsq" and lacks_column_rank(exact[step["in"][0]], program.format.roundoff):
            return Opinion(False, f"lstsq may need full column rank; {error}")
    if any(step["op"] in NORMWISE for step in program.steps):
        disturbed = program.values(program.inputs, Noise(program.format.roundoff, 0))
        for name in program.outputs:
            size, other = largest_size(exact[name]), largest_size(disturbed[name])
            if abs(size - other) > max(size, other) / 2:
                return Opinion(False, f"rounding can change the whole result; {error}")
    return Opinion(True, f"on a valid input, {error}")


def shapes_of(program: Program, check: str) -> dict[str, tuple[int, ...]]:
    """Of the tensors that make up the check's answer, in order."""
    if check in GRADIENTS:
        return {name: x.shape for name, x in program.inputs.items() if name in program.moving}
    values = program.values(program.inputs)
    return {name: values[name].shape for name in program.outputs if check == "value" or name in program.cotangent}


def named_element(finding: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> tuple[str, tuple[int, ...]] | None:
    found = re.fullmatch(r"(\w+)(\[[\d, ]*\])?", finding.get("evidence", {}).get("element", ""))
    if not found or found[1] not in shapes:
        return None
    index = tuple(json.loads(found[2] or "[]"))
    return (found[1], index) if len(index) == len(shapes[found[1]]) else None


def weigh(finding: dict[str, Any], program: Program, outcome: Outcome | None) -> Opinion:
    check = finding["check"]
    if outcome and outcome.error:
        if finding["grade"] != "crashed" or not (outcome.is_fatal or is_same_failure(finding["reason"], outcome.error)):
            raise UncheckedError(f"the reproducer fails in a way that the finding does not tell: {outcome.error}")
        return opinion_on_error(program, outcome.error)
    if finding["grade"] == "crashed":
        if outcome is None:
            raise UncheckedError("a crash needs its reproducer")
        return Opinion(False, "the reproducer does not fail")

    def opinion(name: str, index: tuple[int, ...], got: Any) -> Opinion:
        probes = program.direction, program.cotangent
        claimed = finding["evidence"].get("right") if element else None
        return opinion_on(Quantity(program, check, name, index, program.inputs, *probes), got, claimed)

    shapes = shapes_of(program, check)
    element, is_raw = named_element(finding, shapes), has_raw_factors(program)
    if is_raw and check != "value":
        raise UncheckedError("the derivative of a raw factor depends on the library's choice of signs")
    if outcome is None:
        if element is None or is_raw:
            raise UncheckedError("the record does not hold enough of the library's answer")
        return opinion(*element, number(finding["evidence"]["got"]))

    if len(outcome.tensors) < len(shapes):
        raise UncheckedError("the reproducer prints too little")
    answers: Tensors = {}
    # What a reproducer computes first, to set the scene, comes before its answer.
    for (name, shape), printed in zip(shapes.items(), outcome.tensors[-len(shapes) :], strict=True):
        if printed is not None and len(printed) != np.prod(shape):
            return Opinion(True, f"{name} has {len(printed)} elements, and should have shape {list(shape)}")
        got = zeros(*shape) if printed is None else array([number(each) for each in printed]).reshape(shape)
        answers[name] = (got + adjoint(got)) / 2 if check in GRADIENTS and program.is_hermitian(name) else got
    if is_raw:
        return opinion_on_factors(program, list(answers.values()))
    places = [element] if element else [(name, at) for name, shape in shapes.items() for at in np.ndindex(shape)]
    for name, index in places[:MOST_ELEMENTS]:
        last = opinion(name, index, answers[name][index])
        if last.holds or element:
            return last
    if len(places) > MOST_ELEMENTS:
        raise UncheckedError(f"it names no element, and the first {MOST_ELEMENTS} are right")
    return Opinion(False, "rounding explains every element")


def opinion_on_finding(finding: dict[str, Any], case: dict[str, Any], outcome: Outcome | None) -> Opinion:
    """Without an outcome, it goes by the element of the library's answer that the finding stores."""
    with mp.workprec(FEWEST_BITS):
        try:
            return weigh(finding, Program(case), outcome)
        except NoTruthError as error:
            return Opinion(False, f"there is no true answer: {error}")
