"""What a function's example arguments say of the inputs that it takes."""

import dataclasses
import math
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data import is_floating
from .._tree import leaves
from .._workers import calling
from .libraries import library_of, numbers_of, rounded, to_host
from .recording import Call, Recording

Shapes = list[tuple[int, ...]]
# An axis, as its tensor's position and its own.
Axis = tuple[int, int]
# Examples of more elements are not made, and a probe of more is first tried smaller.
MOST_ELEMENTS = 1 << 22
STEPS = (1, 2, 4, 8, 16, 32, 64)


def _sketched(get_inputs: Callable[[], Any], bounds: dict[tuple[int, ...], tuple[int, int]]) -> Any:
    """The arguments with arrays that have no elements. `bounds` gets the range of each `randint`, by its shape."""
    found: list[Any] = []
    with ExitStack() as contexts:
        if torch := sys.modules.get("torch"):

            class Noting(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
                def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
                    result, named = func(*args, **(kwargs or {})), kwargs or {}
                    if func is sys.modules["torch"].randint:
                        ends = [each for each in (named.get("low"), *args, named.get("high")) if isinstance(each, int)]
                        bounds[tuple(result.shape)] = (ends[0] if len(ends) > 1 else 0, ends[-1] - 1)
                    return result

            contexts.enter_context(torch.device("meta"))
            contexts.enter_context(Noting())
        if jax := sys.modules.get("jax"):
            jax.eval_shape(lambda: found.append(get_inputs()))
        else:
            found.append(get_inputs())
    return found[0]


def _range_of(array: Any) -> list[float]:
    numbers = numbers_of(to_host(array))
    return (
        [float(numbers.min()), float(numbers.max())]
        if numbers.size and array.dtype != bool and "bool" not in str(array.dtype)
        else [0, 1]
    )


def _is_integral(array: Any) -> bool:
    return not is_floating(str(array.dtype))


def ranges_in(arguments: Sequence[Any]) -> list[list[float]]:
    """For each array, its least and its largest value, or nothing if it is floating."""
    return [
        _range_of(each) if _is_integral(each) else [] for each in leaves(tuple(arguments)).values() if library_of(each)
    ]


def example_arguments(get_inputs: Callable[[], Any]) -> tuple[list[Any], list[list[float]]]:
    """The arguments and their ranges. Large ones are not allocated, and have no elements."""
    bounds: dict[tuple[int, ...], tuple[int, int]] = {}
    # The function may need elements, or ask for a device of its own.
    with suppress(Exception):
        sketch = _listed(_sketched(get_inputs, bounds))
        arrays = [each for each in leaves(sketch).values() if library_of(each)]
        if sum(math.prod(each.shape) for each in arrays) > MOST_ELEMENTS:
            return sketch, [
                list(bounds.get(tuple(each.shape), (0, 1))) if _is_integral(each) else [] for each in arrays
            ]
    arguments = _listed(get_inputs())
    return arguments, ranges_in(arguments)


def _listed(arguments: Any) -> list[Any]:
    return list(arguments) if isinstance(arguments, list | tuple) else [arguments]


@dataclass(frozen=True)
class Freedom:
    """Axes that have one size, which may be any multiple of `step` from `least` on."""

    axes: tuple[Axis, ...]
    least: int
    step: int


def _resized(shapes: Shapes, axes: Sequence[Axis], size: int) -> Shapes:
    return [
        tuple(size if (k, axis) in axes else own for axis, own in enumerate(shape)) for k, shape in enumerate(shapes)
    ]


class Freedoms:
    """Finds the axes that a function leaves free, by recording it at other sizes. Axes of one size stay equal."""

    def __init__(self, call: Call, record_at: Callable[[Shapes], Recording]) -> None:
        self._record_at = record_at
        self.examples: Shapes = [each.shape for each in call.inputs[: len(call.inputs) - call.parameter_count]]
        groups: dict[int, list[Axis]] = {}
        for k, shape in enumerate(self.examples):
            for axis, size in enumerate(shape):
                groups.setdefault(size, []).append((k, axis))
        self._groups = {size: axes for size, axes in groups.items() if size > 1}
        parameters = {size for each in call.inputs[len(self.examples) :] for size in each.shape}
        self.least, first = self._first_recording(parameters)
        self._ranks = [each.ndim for each in first.outputs.values()]
        self.found: list[Freedom] = []
        for axes in self._groups.values():
            # An axis can equal a fixed one by chance, as a batch can the channels.
            if not self._free(axes) and len(places := {axis for _, axis in axes}) > 1:
                self._free_in_part(axes, sorted(places))

    def _free_in_part(self, axes: list[Axis], places: list[int]) -> None:
        for kept in places:
            if self._free([each for each in axes if each[1] != kept]):
                return
        for place in places:
            self._free([each for each in axes if each[1] == place])

    def _first_recording(self, parameter_sizes: set[int]) -> tuple[Shapes, Recording]:
        """Examples of gigabytes may be more than a program can hold, so smaller shapes are tried first."""
        trials = []
        if sum(map(math.prod, self.examples)) > MOST_ELEMENTS:
            loose = [axes for size, axes in self._groups.items() if size > 32 and size not in parameter_sizes]
            batch = [
                (k, 0)
                for k, shape in enumerate(self.examples)
                if shape[:1] == self.examples[0][:1] and shape[:1] > (4,)
            ]
            smaller = _resized(self.examples, [axis for axes in loose for axis in axes], 32)
            # The axes of an image can equal a parameter's by chance.
            spatial = [axis for size, axes in self._groups.items() if size > 32 for axis in axes if axis[1] > 1]
            images = _resized(self.examples, spatial, 32)
            trials = [
                _resized(smaller, batch, 4),
                smaller,
                *(_resized(each, batch, 4) for each in (images, self.examples)),
            ]
        for shapes in trials:
            with suppress(Exception):
                return shapes, self._record_at(shapes)
        return self.examples, self._record_at(self.examples)

    def _takes(self, axes: Sequence[Axis], size: int) -> bool:
        with suppress(Exception):
            outputs = self._record_at(_resized(self.least, axes, size)).outputs.values()
            return [each.ndim for each in outputs] == self._ranks and all(each.numel() for each in outputs)
        return False

    def _free(self, axes: Sequence[Axis]) -> bool:
        size = max(self.least[k][axis] for k, axis in axes)
        steps = [
            step for step in STEPS if size % step == 0 and all(self.examples[k][axis] % step == 0 for k, axis in axes)
        ]
        step = next(
            (each for each in steps if self._takes(axes, size + each) and self._takes(axes, size + 2 * each)), None
        )
        if step is None:
            return False
        low, high = 0, size // step
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self._takes(axes, middle * step) else (middle, high)
        self.found.append(Freedom(tuple(axes), high * step, step))
        # Another axis may only be short while this one is not, as when a mean needs two elements.
        self.least = _resized(self.least, axes, max(high * step, min(2, size)))
        return True

    def shape_spec(self) -> str:
        """In the notation of `--shapes`."""
        texts = [[str(size) for size in shape] for shape in self.examples]
        for number, freedom in enumerate(self.found):
            for at, (k, axis) in enumerate(freedom.axes):
                limits = f"={freedom.least}.." + f"/{freedom.step}" * (freedom.step > 1)
                texts[k][axis] = f"N{number}" + limits * (at == 0 and freedom.least > 1)
        return ";".join(map(",".join, texts))


def with_varied_constants(call: Call) -> Call:
    """A weight of ones or a bias of zeros would hide a kernel that leaves it out, so each gets other values."""
    inputs, random = list(call.inputs), np.random.default_rng(0)
    tables = calling.table_names(call.function)
    for at in range(len(inputs) - call.parameter_count, len(inputs)):
        each = inputs[at]
        if is_floating(each.dtype) and each.name not in tables:
            numbers = numbers_of(each.elements())
            # A kernel may have built in any other constant that is not trained.
            if (
                numbers.size
                and np.all(numbers == numbers.flat[0])
                and (each.needs_gradient or numbers.flat[0] in (0, 1))
            ):
                spread = random.uniform(-0.5, 0.5, numbers.shape) * (abs(numbers.flat[0]) or 1)
                inputs[at] = dataclasses.replace(each, elements=_constantly(rounded(numbers + spread, each.dtype)))
    return call.with_inputs(inputs)


def _constantly(value: Any) -> Callable[[], Any]:
    return lambda: value
