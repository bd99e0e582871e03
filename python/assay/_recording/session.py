"""One run of a user's function: the steps so far, the values that it has read, and what could not be recorded."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._core import TraceError
from .._graph import Scope, Value, finished, outside_operands
from .._tensor import Tensor
from .._workers import lowering
from .libraries import HostTensor, lowered, numbers_of, runtime_of, unrecorded
from .places import current_place


class UnrecordableError(TraceError):
    """The function uses ops that no program has. The message names each, with its place."""


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    shape: tuple[int, ...]
    # It is asked only if the function reads values.
    elements: Callable[[], HostTensor]
    needs_gradient: bool = False


class Session:
    """Nothing is computed until the function asks for a value. The library then runs the steps so far."""

    def __init__(self, library: str, inputs: Sequence[Input], most_steps: int) -> None:
        self.library = library
        self.inputs = inputs
        self.scope = Scope(reader=self._read)
        self.tensors = [Tensor(self.scope.parameter(each.dtype, each.shape)) for each in inputs]
        # Where the function read values, as an ordered set.
        self.reads: dict[str, None] = {}
        # Indices, each with the extent of an axis that it points into.
        self.index_uses: list[tuple[Value, int]] = []
        self._lacking: dict[str, None] = {}
        self._most_steps = most_steps
        self._known: dict[Value, Any] | None = None
        self._evaluated = 0

    def lack(self, what: str) -> None:
        self._lacking[f"{current_place()}: {what}"] = None

    def require_all_recorded(self) -> None:
        if self._lacking:
            raise UnrecordableError("\n  ".join(["these cannot be recorded:", *self._lacking]))

    def host_of(self, value: Value) -> HostTensor:
        if len(self.scope.steps) > self._most_steps:
            raise TraceError(f"it has not ended after {self._most_steps:,} steps")
        self.reads[current_place()] = None
        return unrecorded(lambda: self._evaluate(value))

    def _read(self, value: Value) -> Any:
        return numbers_of(self.host_of(value))

    def _evaluate(self, wanted: Value) -> HostTensor:
        runtime = runtime_of(self.library)
        with runtime.entered("eager"):
            if self._known is None:
                arrays = (runtime.from_host(each.elements()) for each in self.inputs)
                self._known = dict(zip(self.scope.parameters, arrays, strict=True))
            if wanted not in self._known:
                self._known = self._brought_up_to_date(self._known, wanted)
            return runtime.to_host(self._known[wanted])

    def _brought_up_to_date(self, known: dict[Value, Any], wanted: Value) -> dict[Value, Any]:
        """Keeps only the values that the function still holds, so that a long run takes no more memory than its own."""
        held = dict.fromkeys([*self.scope.parameters, *(each.value for each in self.scope.held.values()), wanted])
        steps = dict.fromkeys(self.scope.steps[self._evaluated :])
        # A gradient can reach back to values that were dropped.
        while lost := [each.source for each in outside_operands([*steps]) if each not in known and each.source]:
            steps |= dict.fromkeys(lost)
        ordered = (
            [*steps]
            if len(steps) == len(self.scope.steps) - self._evaluated
            else [each for each in self.scope.steps if each in steps]
        )
        given, due = outside_operands(ordered), [each for each in held if each not in known]
        program = _core.Program(self.scope.program)
        finished(program, given, ordered, due)
        wire = json.loads(program.wire_text(list(runtime_of(self.library).dialect.ops)))
        results = lowered(self.library, wire, lowering.Task("eager"))(*(known[each] for each in given))
        self._evaluated = len(self.scope.steps)
        return {each: known[each] for each in held if each in known} | dict(zip(due, results, strict=True))
