"""Turns the contraction orders of opt_einsum, cotengra and NumPy into the pairs that a program holds."""

import importlib
import operator
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ._core import TraceError

Shapes = Sequence[Sequence[int]]

# Both libraries take any letter as a label, and this block of Unicode has twenty thousand in a row.
_FIRST_LETTER = 0x4E00


def path_in_pairs(attributes: Mapping[str, Any], shapes: Shapes) -> Any:
    """The `path` among an einsum's attributes, for operands of these shapes."""
    path = attributes["path"]
    if isinstance(path, tuple) and len(path) == 2 and hasattr(path[1], "path"):
        path = path[1]  # opt_einsum.contract_path returns the path and its PathInfo together.
    # An optimiser comes first, because it may have a `path` too: that of its last search.
    if isinstance(path, str) or callable(path):
        path = _searched(path, _equation(attributes), shapes)
    elif hasattr(path, "get_path"):
        path = path.get_path()
    elif hasattr(path, "path"):
        path = path.path
    if not isinstance(path, Sequence | np.ndarray):
        return path
    steps = [step for at, step in enumerate(path) if not (at == 0 and isinstance(step, str) and step == "einsum_path")]
    try:
        positions = [[operator.index(position) for position in step] for step in steps]
    except TypeError:
        raise TraceError(f"einsum: path: each step must be a list of positions, not {path!r:.60}") from None
    return positions if all(len(step) == 2 for step in positions) else _paired(positions, len(shapes))


def _paired(steps: list[list[int]], count: int) -> list[list[int]]:
    """Takes the operands of each step from left to right."""
    # A step of one operand makes no pair but moves it to the end, so the given positions and ours part ways.
    theirs, ours = list(range(count)), list(range(count))
    pairs = []
    for step in steps:
        if not step or len(set(step)) < len(step) or not all(0 <= position < len(theirs) for position in step):
            raise TraceError(f"einsum: path: {step} is not a list of different positions below {len(theirs)}")
        # A result goes by the number of its first operand.
        first, *others = taken = [theirs[position] for position in step]
        for other in others:
            pairs.append([ours.index(first), ours.index(other)])
            ours = [each for each in ours if each not in (first, other)] + [first]
        theirs = [each for each in theirs if each not in taken] + [first]
    if len(theirs) > 1:
        raise TraceError(f"einsum: path: it leaves {len(theirs)} tensors, and must leave one")
    return pairs


def _equation(attributes: Mapping[str, Any]) -> str:
    equation, inputs, output = (attributes.get(name) for name in ("equation", "inputs", "output"))
    if isinstance(equation, str):
        return "".join(equation.split())
    if inputs is None or output is None:
        raise TraceError("einsum: needs either 'equation', or 'inputs' and 'output' as integer labels")
    letters: dict[int, str] = {}
    *terms, result = (
        "".join(letters.setdefault(label, chr(_FIRST_LETTER + len(letters))) for label in term)
        for term in (*inputs, output)
    )
    return f"{','.join(terms)}->{result}"


def _imported(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _searched(strategy: Any, equation: str, shapes: Shapes) -> Any:
    """A strategy is a name or an optimiser. A name that both libraries know is opt_einsum's."""
    names = ["cotengra"] if type(strategy).__module__.startswith("cotengra") else ["opt_einsum", "cotengra"]
    faults = []
    for name in names:
        library = _imported(name)
        if library is None:
            faults.append(f"{name} is not installed in the Python that traces")
            continue
        try:
            if name == "cotengra":
                return library.einsum_tree(equation, *shapes, optimize=strategy).get_path()
            return library.contract_path(equation, *shapes, shapes=True, optimize=strategy)[0]
        except (KeyError, TypeError, ValueError) as error:
            faults.append(f"{name} raised {type(error).__name__}: {error}")
    raise TraceError(f"einsum: path: cannot search with {strategy!r:.60}: {'; '.join(faults)}")
