"""A user's function with its arguments, and the program that one run of it makes."""

import dataclasses
import importlib
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import TraceError
from .._data import SCALARS, Json, Random, is_floating
from .._graph import entered
from .._tensor import ForeignUseError, Tensor, as_tensor
from .._tree import leaves, mapped, path_text
from .._workers import calling, kernel
from .libraries import LIBRARIES, HostTensor, dtype_of, library_of, named_packages, rounded, to_host
from .session import Input, Session

# Stands for assay's own ops among the libraries.
DIALECT = "assay"


@dataclass(frozen=True)
class Call:
    function: Any
    # As the key `call` of a case.
    description: Json
    # The arguments that JSON cannot hold.
    objects: Sequence[Any]
    inputs: Sequence[Input]
    # The last of the inputs are a module's own.
    parameter_count: int = 0
    # The library whose arrays the examples are, unless they are NumPy's, which stand for any.
    library: str | None = None
    # Whether the arguments that it changes are outputs even if it returns something.
    shows_changes: bool = False

    def with_inputs(self, inputs: Sequence[Input]) -> "Call":
        return dataclasses.replace(self, inputs=inputs)


@dataclass(frozen=True)
class Recording:
    call: Call
    # One of LIBRARIES, or DIALECT.
    library: str
    session: Session
    outputs: dict[str, Tensor]
    # The positions of the inputs that it changed in place, and of those among them that are its last outputs.
    changed: list[int]
    shown: list[int]
    # As `calling.form_of` gives it.
    form: Any

    def outline(self, name: str = "", checks: Sequence[str] | None = None) -> Json:
        """The case, with types in place of its inputs."""
        names: list[str] = []
        for each in self.call.inputs:
            names.append(each.name)
            while names[-1] in self.outputs or names[-1] in names[:-1]:
                names[-1] += "_in"
        case: Json = json.loads(self.session.scope.program.case_text(name, names, list(self.outputs), checks))
        # The reader draws the probes.
        del case["direction"], case["cotangent"]
        if checks is None:
            del case["checks"]
        return case

    @property
    def description(self) -> Json:
        """How to call the function, or a kernel in its place."""
        overwritten = sorted({*self.call.description.get("overwrites", ()), *self.changed})
        additions = {"overwrites": overwritten, "results": self.shown}
        is_by_position = self.form is True or (isinstance(self.form, list) and all(each is True for each in self.form))
        returns = {} if is_by_position else {"returns": self.form}
        return self.call.description | {key: each for key, each in additions.items() if each} | returns

    def path_note(self) -> list[str]:
        if not (places := list(self.session.reads)):
            return []
        return [f"it reads values at {', '.join(places[:3])}{' and elsewhere' * (len(places) > 3)}"]


def encoded(item: Any, objects: list[Any], as_input: Callable[[Any], int | None] = lambda _: None) -> Any:
    """The JSON that `calling.decoded` reads."""
    if (position := as_input(item)) is not None:
        return {"input": position}
    if type(item) in (list, tuple):
        parts = [encoded(each, objects, as_input) for each in item]
        return parts if isinstance(item, list) else {"tuple": parts}
    if type(item) is dict and all(isinstance(key, str) for key in item):
        return {"dict": {key: encoded(each, objects, as_input) for key, each in item.items()}}
    if type(item) is float and not math.isfinite(item):
        return {"float": str(item)}
    if item is None or type(item) in (bool, int, float, str):
        return item
    if isinstance(item, np.dtype):
        return {"numpy_dtype": item.name}
    if type(item).__module__ == "torch" and type(item).__name__ in ("dtype", "Size"):
        return {"tuple": list(item)} if isinstance(item, tuple) else {"torch_dtype": str(item).removeprefix("torch.")}
    objects.append(item)
    return {"object": len(objects) - 1}


def _input_of(name: str, leaf: Any, position: int) -> Input:
    if isinstance(leaf, Random):
        return Input(name, leaf.dtype, leaf.shape, lambda: rounded(leaf.drawn(position), leaf.dtype))
    if isinstance(leaf, np.ma.MaskedArray):
        raise TraceError("a tensor cannot hold a masked array; fill it first")
    return Input(name, dtype_of(leaf), tuple(leaf.shape), lambda: to_host(leaf), getattr(leaf, "requires_grad", False))


def is_input(leaf: Any) -> bool:
    return isinstance(leaf, Random) or library_of(leaf) is not None


def call_of(function: Any, arguments: Sequence[Any], taker: Callable[[Any], bool] = is_input) -> Call:
    """The arrays among the arguments, and then a module's parameters and buffers, are the inputs."""
    stems = kernel.parameter_names(function, len(arguments))
    found = {path: leaf for path, leaf in leaves(tuple(arguments)).items() if taker(leaf)}
    named = [(path_text(stems[int(str(path[0]))], path[1:]), leaf) for path, leaf in found.items()]
    positions = {path: _Place(at) for at, path in enumerate(found)}
    objects: list[Any] = []
    template = mapped(lambda path, leaf: positions.get(path, leaf), list(arguments))
    description: Json = {
        "arguments": encoded(template, objects, lambda item: item.at if isinstance(item, _Place) else None)
    }
    own = calling.own_tensors(function) if calling.is_module(function) else {}
    if own:
        description["parameters"] = {name: len(named) + at for at, name in enumerate(own)}
        description["overwrites"] = [description["parameters"][name] for name, _ in function.named_buffers()]
    named += own.items()
    libraries = {library_of(leaf) for _, leaf in named} - {None, "numpy"}
    inputs = [_input_of(name, leaf, at) for at, (name, leaf) in enumerate(named)]
    library = "torch" if calling.is_module(function) else next(iter(libraries), None)
    return Call(function, description, objects, inputs, len(own), library)


@dataclass(frozen=True)
class _Place:
    at: int


def _named_outputs(result: Any) -> dict[str, Tensor]:
    outputs: dict[str, Tensor] = {}
    for path, leaf in leaves(result if isinstance(result, dict) else {"out": result}).items():
        name = path_text(str(path[0]), path[1:])
        if not name or name in outputs:
            raise TraceError(f"each output needs a name of its own, and '{name}' is not one")
        if leaf is not None:
            outputs[name] = as_tensor(np.asarray(leaf) if library_of(leaf) == "jax" else leaf)
    return outputs


def record_in(library: str, call: Call, most_steps: int) -> Recording:
    session = Session("numpy" if library == DIALECT else library, call.inputs, most_steps)

    def function(*inputs: Any) -> Any:
        return calling.nested_result(call.function, call.description, inputs, call.objects)

    with entered(session.scope):
        try:
            if library == DIALECT:
                result, after = function(*session.tensors), session.tensors
            else:
                result, after = importlib.import_module(f".{library}_recorder", __package__).run(session, function)
        finally:
            # What follows an op that is lacking may fail for that very reason.
            session.require_all_recorded()
        changed = [at for at, each in enumerate(after) if each.value is not session.tensors[at].value and each.numel()]
        outputs = _named_outputs(result)
        arguments = len(call.inputs) - call.parameter_count
        shown = [at for at in changed if not outputs or (call.shows_changes and at < arguments)]
        outputs |= {f"{call.inputs[at].name} after": after[at] for at in shown}
        if not outputs:
            raise TraceError("the function returned None; return its outputs")
        session.scope.finish([output.value for output in outputs.values()])
    return Recording(call, library, session, outputs, changed, shown, calling.form_of(result))


def candidates_for(call: Call, preferred: str | None = None) -> list[str]:
    """The libraries that the function may be written for, in the order in which to try them."""
    if call.library:
        return [call.library]
    packages = named_packages(call.function)
    named = [each for each in dict.fromkeys([preferred, *LIBRARIES]) if each is not None and each in packages]
    others = [DIALECT, *named] if DIALECT in packages else [*named, DIALECT]
    return list(dict.fromkeys([*others, preferred or "numpy", "numpy"]))


def _is_for_another_library(error: Exception) -> bool:
    is_arrays_own = isinstance(error, AttributeError) and hasattr(np.ndarray, error.name or "")
    is_refused = isinstance(error, TypeError) and "Tensor" in str(error)
    return isinstance(error, ForeignUseError) or is_arrays_own or is_refused or "attribute 'axis'" in str(error)


def record(call: Call, libraries: Sequence[str], most_steps: int = 1_000_000) -> Recording:
    """Records in the first library that works. If none does, raises the error of the first that it is written for."""
    errors = []
    for library in libraries:
        try:
            return record_in(library, call, most_steps)
        except Exception as error:
            errors.append(error)
    raise errors[1] if len(errors) > 1 and libraries[0] == DIALECT and _is_for_another_library(errors[0]) else errors[0]


def fixed_positions(inputs: Sequence[Input], parameter_count: int) -> list[int]:
    """Where no argument says that it needs a gradient, every floating one gets one. A parameter must say so."""
    count = len(inputs) - parameter_count
    are_named = any(each.needs_gradient for each in inputs[:count])
    return [
        at
        for at, each in enumerate(inputs)
        if is_floating(each.dtype) and not each.needs_gradient and (are_named or at >= count)
    ]


def held(host: HostTensor) -> tuple[str, tuple[int, ...], bytes]:
    return host.dtype, host.array.shape, host.array.tobytes()


def host_of_result(result: Any) -> HostTensor:
    return to_host(np.asarray(result) if isinstance(result, SCALARS) else result)
