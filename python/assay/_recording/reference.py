"""Answers a hunt's questions about the function that a kernel is to be like."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import TraceError
from .._data import Json, is_floating, uniform
from .._workers import calling, kernel, memory
from .agreement import buffer_notes, kernel_outline, require_agreement
from .examples import Freedoms, Shapes, with_varied_constants
from .indices import distinct_places, ranges_for
from .libraries import HostTensor, numbers_of, rounded
from .recording import Recording, call_of, candidates_for, encoded, record
from .session import Input

# A loop that ends on convergence may never end on a hunt's values.
MOST_STEPS = 20_000
MOST_DRAWN = 1 << 25
MOST_PARAMETERS = 1 << 28
# Each recording of up to this many elements is checked against its function. A larger one is if its ops are new.
ALWAYS_CHECKED = 1 << 10
MOST_CHECKED = 1 << 22
# The first one always is, but in value alone if it has more than this, since its gradient would take gigabytes.
MOST_DIFFERENTIATED = 1 << 25


class Reference:
    def __init__(
        self,
        function: Any,
        operands: int,
        arrays: str | None,
        examples: tuple[Sequence[Any], Sequence[Sequence[float]]] | None = None,
        class_arguments: Sequence[Any] = (),
        values_only: bool = False,
    ) -> None:
        """`examples` are arguments and their ranges. `operands` counts the tensors of a function with no signature."""
        instance = calling.built(function, class_arguments)
        self._operands = kernel.required_count(instance) or operands
        self._arrays = arrays
        self._values_only = values_only
        self._ranges = examples[1] if examples else []
        self._instance = instance
        self._call = with_varied_constants(call_of(instance, examples[0])) if examples else None
        self._libraries: Sequence[str] = ()
        self._checked: set[tuple[str, ...]] = set()
        self._notes: list[str] = []
        if self._call is None and calling.is_module(instance) and calling.own_tensors(instance):
            raise TraceError("a module with parameters needs example arguments; give --inputs, or define get_inputs")
        if self._call is not None and class_arguments:
            objects = list(self._call.objects)
            description = self._call.description | {"class_arguments": encoded(list(class_arguments), objects)}
            self._call = dataclasses.replace(self._call, description=description, objects=objects)
        parts = list(instance.modules()) if calling.is_module(instance) else []
        if inspect.isclass(function) and any(not each.training for each in parts):
            self._notes.append("dropout is off in both modules, since no two runs could agree with it on")
        self._notes += buffer_notes(instance)

    @property
    def objects(self) -> Sequence[Any]:
        return self._call.objects if self._call else ()

    def greeting(self, shared: memory.SharedMemory) -> Json:
        if (call := self._call) is None:
            return {"operands": self._operands}
        count = len(call.inputs) - call.parameter_count
        if not count:
            raise TraceError("the example arguments have no tensor")
        if (size := sum(math.prod(each.shape) for each in call.inputs[count:])) > MOST_PARAMETERS:
            raise TraceError(f"its parameters have {size:,} elements, above the limit of {MOST_PARAMETERS:,}")
        freedoms = Freedoms(call, self._at_shapes)
        self._check(self._at_shapes(freedoms.least), always=True)
        if any(len({k for k, _ in each.axes}) < len(each.axes) for each in freedoms.found):
            self._notes.append(f"axes of one size in the examples stay equal by default: {freedoms.shape_spec()}")
        if any(1 in shape for shape in freedoms.examples):
            self._notes.append("axes of size 1 in the examples stay so by default")
        dtypes = [each.dtype for each in call.inputs]
        examples = {
            "arguments": [{"dtype": each.dtype, "shape": each.shape} for each in call.inputs[:count]],
            "shapes": freedoms.shape_spec(),
            "least_shapes": freedoms.least,
            "parameters": shared.write((each.elements() for each in call.inputs[count:]), 0)[0],
            "dtype": next(filter(is_floating, dtypes), dtypes[0]),
        }
        return {"operands": count, "examples": examples, "notes": self._notes}

    def reply(self, tensors: Sequence[Json], shared: memory.SharedMemory) -> Json:
        """For inputs of these types, or with these very values where the tensors have an `offset`."""
        has_values = all("offset" in each for each in tensors)
        recording = self._recorded(
            [
                (each["dtype"], tuple(each["shape"]), functools.partial(shared.read, each) if has_values else None)
                for each in tensors
            ]
        )
        if not has_values:
            self._check(recording)
        notes = [f"{each}, so it is recorded again for each case" for each in recording.path_note()[: not has_values]]
        return {
            "case": kernel_outline(recording),
            "ranges": self._ranges_for(recording),
            "distinct": [{"input": at, "axis": axis} for at, axis in distinct_places(recording).items()],
            "follows_values": bool(recording.session.reads),
            "notes": notes,
        }

    def _ranges_for(self, recording: Recording) -> list[list[float]]:
        examples = [each.shape for each in self._call.inputs[: len(self._ranges)]] if self._call else []
        return ranges_for(recording, examples, self._ranges)

    def _at_shapes(self, shapes: Shapes) -> Recording:
        inputs = self._call.inputs if self._call else ()
        whole = [*shapes, *(each.shape for each in inputs[len(shapes) :])]
        return self._recorded([(each.dtype, shape, None) for each, shape in zip(inputs, whole, strict=True)])

    def _recorded(self, tensors: Sequence[tuple[str, tuple[int, ...], Callable[[], HostTensor] | None]]) -> Recording:
        call = self._call or call_of(self._instance, [uniform(shape, dtype) for dtype, shape, _ in tensors])
        count = len(call.inputs) - call.parameter_count
        inputs = [
            dataclasses.replace(
                own, dtype=dtype, shape=shape, elements=given or self._ordinary(at, own, dtype, shape, at >= count)
            )
            for at, (own, (dtype, shape, given)) in enumerate(zip(call.inputs, tensors, strict=True))
        ]
        call = dataclasses.replace(call, inputs=inputs, shows_changes=True)
        recording = record(call, self._libraries or candidates_for(call, self._arrays), MOST_STEPS)
        self._libraries = [recording.library]
        return recording

    def _ordinary(
        self, at: int, own: Input, dtype: str, shape: tuple[int, ...], is_given: bool
    ) -> Callable[[], HostTensor]:
        @functools.cache
        def elements() -> HostTensor:
            if is_given:
                return own.elements() if dtype == own.dtype else rounded(numbers_of(own.elements()), dtype)
            if math.prod(shape) > MOST_DRAWN:
                raise TraceError("it reads values, and these inputs are too large for that")
            # Until a recording tells how far an index may go, 0 is the only one that is sure to be in range.
            return _drawn(
                at,
                dtype,
                shape,
                [0, min(self._ranges[at][1], dtype == "bool")] if self._ranges and self._ranges[at] else [],
            )

        return elements

    def _check(self, recording: Recording, always: bool = False) -> None:
        steps = recording.session.scope.steps
        ops = tuple(
            step.op for step in steps if step.op not in ("reshape", "permute", "narrow", "constant", "broadcast_to")
        )
        size = sum(math.prod(each.shape) for step in steps for each in (*step.operands, *step.results))
        if not always and size > (ALWAYS_CHECKED if ops in self._checked else MOST_CHECKED):
            return
        self._checked.add(ops)
        inputs, distinct = list(recording.call.inputs), distinct_places(recording)
        for at, bounds in enumerate(() if recording.session.reads else self._ranges_for(recording)):
            each = inputs[at]
            drawn = functools.partial(_drawn, at, each.dtype, each.shape, bounds)
            if at in distinct:
                drawn = functools.partial(_counted, each.dtype, each.shape, distinct[at])
            inputs[at] = dataclasses.replace(each, elements=drawn)
        with_gradient = not self._values_only and size <= MOST_DIFFERENTIATED
        require_agreement(dataclasses.replace(recording, call=recording.call.with_inputs(inputs)), with_gradient)


def _counted(dtype: str, shape: tuple[int, ...], axis: int | None) -> HostTensor:
    counts = np.arange(math.prod(shape)).reshape(shape) if axis is None else np.indices(shape)[axis]
    return rounded(np.flip(counts).astype(float), dtype)


def _drawn(seed: int, dtype: str, shape: tuple[int, ...], bounds: Sequence[float]) -> HostTensor:
    """Floating values lie where logarithms, roots and probabilities are all defined."""
    random = np.random.default_rng([seed, *shape])
    if bounds:
        return rounded(np.floor(random.uniform(bounds[0], bounds[1] + (not dtype.startswith("float8")), shape)), dtype)
    parts = random.uniform(0.05, 0.95, (1 + ("complex" in dtype), *shape))
    return rounded(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)
