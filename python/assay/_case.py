"""A traced function with its inputs."""

import inspect
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._core import TraceError
from ._data import Json, Random, tensor_json
from ._graph import Scope, entered
from ._tensor import Tensor, as_tensor
from ._tree import leaves, mapped, path_text


@dataclass(frozen=True)
class Case:
    json: Json
    # By name. They have a dtype and a shape, and no values.
    outputs: dict[str, Tensor]

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(json.dumps(self.json, allow_nan=False) + "\n", encoding="utf-8")


def _argument_names(body: Callable[..., Any], count: int) -> list[str]:
    names: list[str] = []
    for parameter in inspect.signature(body).parameters.values():
        if parameter.kind == parameter.VAR_POSITIONAL:
            names += [path_text(parameter.name, (at,)) for at in range(count)]
        names.append(parameter.name)
    # Calling the function will say that there are too many arguments.
    return names + [""] * count


def _named_outputs(result: Any) -> dict[str, Tensor]:
    if result is None:
        raise TraceError("the function returned None; return its outputs")
    outputs: dict[str, Tensor] = {}
    for path, leaf in leaves(result if isinstance(result, dict) else {"out": result}).items():
        name = path_text(str(path[0]), path[1:])
        if not name or name in outputs:
            raise TraceError(f"each output needs a name of its own, and '{name}' is not one")
        outputs[name] = as_tensor(leaf)
    return outputs


def trace(body: Callable[..., Any], /, *arguments: Any, name: str = "", checks: Sequence[str] | None = None) -> Case:
    """Runs `body` once and records it. Arrays and random tensors among the arguments become the case's inputs."""
    if isinstance(body, Tensor):
        raise TraceError("assay.trace records a function; a matrix's trace is x.diagonal().sum()")
    if checks is not None and (isinstance(checks, str) or not checks or len(set(checks)) < len(checks)):
        raise TraceError(f"checks must be a list of different checks, such as ['value', 'vjp'], not {checks!r}")
    stems = _argument_names(body, len(arguments))
    inputs: list[tuple[str, Json]] = []
    with entered(Scope()) as scope:

        def as_input(path: tuple[Any, ...], leaf: Any) -> Any:
            if not isinstance(leaf, np.ndarray | Random):
                return leaf
            tensor = leaf.json() if isinstance(leaf, Random) else tensor_json(leaf)
            inputs.append((path_text(stems[path[0]], path[1:]), tensor))
            return Tensor(scope.parameter(tensor["dtype"], tensor["shape"]))

        outputs = _named_outputs(body(*mapped(as_input, arguments)))
        scope.finish([output.value for output in outputs.values()])

    named: dict[str, Json] = {}
    for input_name, tensor in inputs:
        while input_name in outputs or input_name in named:
            input_name += "_in"
        named[input_name] = tensor
    case = json.loads(scope.program.case_text(name, list(named), list(outputs), checks))
    case["inputs"] = named
    # The reader draws the probes.
    del case["direction"], case["cotangent"]
    if checks is None:
        del case["checks"]
    return Case(case, outputs)
