"""What a workload file declares. Nothing is traced until it is asked for."""

import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from . import _core
from ._case import Case, trace
from ._core import TraceError
from ._data import Json
from ._recording.libraries import library_of
from ._tree import mapped


@dataclass(frozen=True)
class Near:
    value: float
    tolerance: float


def near(value: float, tolerance: float) -> Near:
    """Says that an output lies within `tolerance` of `value`."""
    if np.iscomplexobj(value) or np.ndim(value) != 0 or not math.isfinite(value):
        raise TraceError(f"near: the value must be one finite real number, not {value!r:.60}")
    if not 0 <= tolerance < math.inf:
        raise TraceError(f"near: the tolerance must be finite and not negative, not {tolerance}")
    return Near(float(value), float(tolerance))


@dataclass(frozen=True)
class Workload:
    name: str
    body: Callable[..., Any]
    arguments: tuple[Any, ...]
    quick: bool
    regime: str
    checks: Sequence[str] | None
    expect: dict[str, Near]
    # Blamed for a fault that no other line of the user's has.
    declared_at: traceback.FrameSummary

    def case(self) -> Case:
        case = trace(self.body, *self.arguments, name=self.name, checks=self.checks)
        for name in self.expect:
            if name not in case.outputs:
                raise TraceError(f"expect: {_core.unknown_name('output', name, list(case.outputs))}")
            output = case.outputs[name]
            if output.shape or "complex" in output.dtype:
                hint = "; return its .real" if "complex" in output.dtype else ""
                raise TraceError(f"expect: '{name}' must be a real scalar, not {output}{hint}")
        return case

    def json(self, with_case: bool) -> Json:
        entry: Json = {"name": self.name, "quick": self.quick}
        if self.regime:
            entry["regime"] = self.regime
        if with_case:
            case = self.case()
            entry["case"] = case.json
            entry |= {"notes": [f"{self.name}: {each}" for each in case.notes]} if case.notes else {}
        if self.expect:
            entry["expect"] = {name: asdict(expected) for name, expected in self.expect.items()}
        return entry


declared: dict[str, Workload] = {}


def _copy_of(leaf: Any) -> Any:
    if library_of(leaf) == "torch":
        return leaf.detach().clone().requires_grad_(leaf.requires_grad)
    return leaf.copy() if isinstance(leaf, np.ndarray) else leaf


def workload(
    name: str,
    body: Callable[..., Any],
    /,
    *arguments: Any,
    quick: bool = False,
    regime: str = "",
    checks: Sequence[str] | None = None,
    expect: Mapping[str, Near] | None = None,
) -> None:
    """Declares `body(*arguments)` as a workload of this file. The arguments are those of `trace`."""
    if not isinstance(name, str) or not name or not callable(body):
        raise TraceError("workload takes a name, a function, and then the function's arguments")
    if name in declared:
        raise TraceError(f"the workload '{name}' is already declared, on line {declared[name].declared_at.lineno}")
    if not isinstance(regime, str):
        raise TraceError(f"regime must be a name, not {regime!r:.60}")
    expect = {} if expect is None else expect
    if not isinstance(expect, Mapping) or not all(isinstance(each, Near) for each in expect.values()):
        raise TraceError("write expect as {'OUTPUT': assay.near(VALUE, TOLERANCE)}")
    # The file may go on to change an array for its next workload.
    copies = mapped(lambda _, leaf: _copy_of(leaf), arguments)
    caller = traceback.extract_stack(limit=2)[0]
    declared[name] = Workload(name, body, copies, bool(quick), regime, checks, dict(expect), caller)
