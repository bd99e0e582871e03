"""The steps of the functions that are being traced. C++ types each step as it is made."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from . import _core
from ._core import TraceError
from ._data import is_floating


@dataclass(eq=False)
class Value:
    scope: "Scope"
    dtype: str
    shape: tuple[int, ...]
    # None for a parameter.
    source: "Step | None" = None
    # Whether a derivative can pass through it.
    varies: bool = True


@dataclass(eq=False)
class Step:
    op: str
    operands: Sequence[Value]
    attrs: str
    results: list[Value]


@dataclass(eq=False)
class Scope:
    """One function. It reaches the program only when it is finished, because until then it can gain parameters."""

    program: _core.Program = field(default_factory=_core.Program)
    # The functions that the program has, by signature.
    traced: dict[Hashable, Any] = field(default_factory=dict)
    parent: "Scope | None" = None
    parameters: list[Value] = field(default_factory=list)
    # The values of enclosing functions that this one uses, as an ordered set. They are its last parameters.
    captured: dict[Value, None] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # What the traced code still holds, by identity. Each has a `value`.
    held: WeakValueDictionary[int, Any] = field(default_factory=WeakValueDictionary)
    # Gives a value's elements, where the inputs have any. The program then holds for those inputs' path alone.
    reader: Callable[[Value], Any] | None = None

    def child(self) -> "Scope":
        return Scope(self.program, self.traced, self)

    def parameter(self, dtype: str, shape: Sequence[int]) -> Value:
        self.parameters.append(Value(self, dtype, tuple(shape)))
        return self.parameters[-1]

    def add(self, op: str, operands: Sequence[Value], attrs: dict[str, Any]) -> list[Value]:
        text = json.dumps(attrs, allow_nan=False)
        trial = _builder(self.program, operands)
        types = map(trial.type, trial.add(op, range(len(operands)), text))
        step = Step(op, operands, text, [])
        varies = op != "stop_gradient" and any(each.varies for each in operands)
        step.results += [
            Value(self, dtype, tuple(shape), step, varies and is_floating(dtype)) for dtype, shape in types
        ]
        self._use(operands)
        self.steps.append(step)
        return step.results

    def read(self, value: Value) -> Any:
        if self.reader is None or value.scope is not self:
            raise TraceError("a tensor has no values inside a function, a loop or a gradient; use assay.where")
        return self.reader(value)

    def finish(self, outputs: Sequence[Value]) -> int:
        """Adds the function to the program, and returns its index."""
        self._use(outputs)
        return finished(self.program, [*self.parameters, *self.captured], self.steps, outputs)

    def _use(self, values: Sequence[Value]) -> None:
        for value in values:
            if not self._sees(value):
                raise TraceError("this tensor was made inside another traced function; return it from there")
            if value.scope is not self:
                self.captured[value] = None

    def _sees(self, value: Value) -> bool:
        return value.scope is self or (self.parent is not None and self.parent._sees(value))


def _builder(program: _core.Program, parameters: Sequence[Value]) -> _core.Builder:
    return _core.Builder(program, [(value.dtype, value.shape) for value in parameters])


def finished(
    program: _core.Program, parameters: Sequence[Value], steps: Sequence[Step], outputs: Sequence[Value]
) -> int:
    """Adds the steps to the program as a function, and returns its index."""
    builder = _builder(program, parameters)
    ids = {value: at for at, value in enumerate(parameters)}
    for step in steps:
        results = builder.add(step.op, [ids[value] for value in step.operands], step.attrs)
        ids.update(zip(step.results, results, strict=True))
    return builder.finish([ids[value] for value in outputs])


def outside_operands(steps: Sequence[Step]) -> list[Value]:
    """What the steps read and none of them makes."""
    own = set(steps)
    return list(dict.fromkeys(value for step in steps for value in step.operands if value.source not in own))


_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def current_scope() -> Scope:
    scope = _current.get()
    if scope is None:
        raise TraceError("tensors exist only in a function that assay.workload or assay.trace runs; use NumPy here")
    return scope


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    token = _current.set(scope)
    try:
        yield scope
    finally:
        _current.reset(token)
