"""The integers that a recording's inputs may hold, so that indices stay in range and writes do not meet."""

import math
from collections.abc import Iterator, Sequence

from .._graph import Value
from .examples import Shapes
from .recording import Recording
from .steps import attrs_of

# These ops pass an index on as it is.
KEEPING = ("reshape", "permute", "narrow", "slice", "broadcast_to", "to", "round", "contiguous", "flip")
# These can keep a label that is to be ignored from the lookup. Each has the position of the operand that it passes on.
GUARDING = {"clamp": 0, "clamp_min": 0, "maximum": 0, "index_select": 0, "where": 1}
LOSSES = ("cross_entropy", "nll_loss")


def _index_uses(recording: Recording) -> Iterator[tuple[Value, int]]:
    yield from recording.session.index_uses
    for step in recording.session.scope.steps:
        shapes = [each.shape for each in step.operands]
        if step.op == "embedding":
            yield step.operands[0], shapes[1][0]
        elif step.op in LOSSES:
            yield step.operands[1], shapes[0][len(shapes[0]) > 1]
        elif step.op.startswith(("gather", "scatter", "index_")):
            yield step.operands[1], shapes[0][attrs_of(step)["dim"]]


def _extents(recording: Recording) -> tuple[dict[Value, int], set[Value]]:
    """For each value that indices come from, the shortest axis that it points into. Then those behind a guard."""
    extents: dict[Value, int] = {}
    guarded: set[Value] = set()
    for index, extent in _index_uses(recording):
        is_guarded = False
        while (step := index.source) is not None and (step.op in KEEPING or step.op in GUARDING):
            is_guarded |= step.op in GUARDING
            index = step.operands[GUARDING.get(step.op, 0)]
        extents[index] = min(extent, extents.get(index, extent))
        guarded |= {index} if is_guarded else set()
    return extents, guarded


def ranges_for(recording: Recording, examples: Shapes, ranges: Sequence[Sequence[float]]) -> list[list[float]]:
    """The examples' ranges, fitted to the recording's shapes. After its ends, a range lists any further values."""
    extents, guarded = _extents(recording)
    ignored = {attrs_of(step).get("ignore_index", -100) for step in recording.session.scope.steps if step.op in LOSSES}
    shapes = [each.shape for each in recording.call.inputs]
    sizes = sorted(pair for old, new in zip(examples, shapes, strict=False) for pair in zip(old, new, strict=True))
    fitted: list[list[float]] = []
    for value, given in zip(recording.session.scope.parameters, ranges, strict=False):
        if not given or "int" not in value.dtype:
            fitted.append(list(given))
        elif value in extents:
            # A negative one marks a label to ignore, or else counts from the end.
            marks = {each for each in ignored if each != -100}
            marks |= {given[0]} if given[0] < 0 and (ignored or value in guarded) else set()
            least = 0 if marks else max(min(given[0], 0), -extents[value])
            fitted.append([least, extents[value] - 1, *sorted(marks)])
        elif list(given) == [1, 1] and math.prod(examples[len(fitted)]) > 1:
            # A mask of ones would hide a kernel that leaves it out.
            fitted.append([0, 1])
        else:
            # It may be a length or a position along an axis that is shorter now.
            old, new = next(((old, new) for old, new in sizes if old >= given[1] > 1), (0, math.inf))
            largest = min(given[1], new - (given[1] < old))
            fitted.append([min(given[0], largest), largest])
    return fitted


def _origins(index: Value) -> set[Value]:
    """The values that an index is made of. `y[i, j]` has the index i * n + j."""
    if (step := index.source) is not None and step.op in ("add", "mul"):
        return set().union(*map(_origins, step.operands))
    if step is not None and (step.op in KEEPING or step.op == "where"):
        return _origins(step.operands[2 if step.op == "where" else 0])
    return {index}


def distinct_places(recording: Recording) -> dict[int, int | None]:
    """By their positions, the inputs of places to write to, with the axis along which they should differ, or None.

    PyTorch and JAX leave it open what happens where two writes meet, so little can be checked there.
    """
    distinct: dict[int, int | None] = {}
    parameters, extents = list(recording.session.scope.parameters), _extents(recording)[0]
    for write in recording.session.scope.steps if recording.library != "numpy" else ():
        if write.op not in ("index_copy", "scatter"):
            continue
        (target, index, _), axis = write.operands, attrs_of(write)["dim"]
        for part in _origins(index) & extents.keys() & set(parameters):
            is_lanewise = write.op == "scatter" and len(part.shape) == len(target.shape)
            if (part.shape[axis] if is_lanewise else math.prod(part.shape)) <= extents[part]:
                distinct[parameters.index(part)] = axis if is_lanewise else None
    return distinct
