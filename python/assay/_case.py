"""A traced function with its inputs."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._core import TraceError
from ._data import Json, Random, tensor_json
from ._recording.agreement import require_agreement
from ._recording.libraries import numbers_of
from ._recording.recording import DIALECT, call_of, candidates_for, is_input, record
from ._tensor import Tensor, op
from ._tree import leaves


@dataclass(frozen=True)
class Case:
    json: Json
    # By name. They have a dtype and a shape, and no values.
    outputs: dict[str, Tensor]
    # What its user should know, such as where it follows the path of these very inputs.
    notes: list[str] = field(default_factory=list)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(json.dumps(self.json, allow_nan=False) + "\n", encoding="utf-8")


def trace(body: Callable[..., Any], /, *arguments: Any, name: str = "", checks: Sequence[str] | None = None) -> Case:
    """Runs `body` and records it. Arrays and random tensors among the arguments become the case's inputs."""
    if isinstance(body, Tensor):
        return op("trace")(body)
    if checks is not None and (isinstance(checks, str) or not checks or len(set(checks)) < len(checks)):
        raise TraceError(f"checks must be a list of different checks, such as ['value', 'vjp'], not {checks!r}")
    call = call_of(body, arguments)
    # Whoever calls this has imported assay, wherever the function is from.
    libraries = sorted(candidates_for(call), key=lambda each: each == "numpy" or (each != DIALECT) / 2)
    recording = record(call, libraries)
    require_agreement(recording, with_gradient=False)
    case = recording.outline(name, checks)
    given = [leaf for leaf in leaves(arguments).values() if is_input(leaf)] + [None] * call.parameter_count
    for key, each, leaf in zip(case["inputs"], call.inputs, given, strict=True):
        is_drawn_later = isinstance(leaf, Random) and not recording.session.reads
        case["inputs"][key] = leaf.json() if is_drawn_later else tensor_json(numbers_of(each.elements()), each.dtype)
    notes = [
        f"{each}, so its program has the path and the shapes of these very inputs" for each in recording.path_note()
    ]
    return Case(case, recording.outputs, notes)
