"""Checks a recording against the function that it was made of, by the judge's own rule."""

import copy
import dataclasses
import functools
import json
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._core import TraceError
from .._data import Json, is_floating
from .._tensor import Tensor
from .._workers import calling, lowering
from .libraries import HostTensor, lowered, numbers_of, rounded, runtime_of
from .recording import DIALECT, Recording, fixed_positions, held, host_of_result, record_in

WIDER = {"float16": "float64", "bfloat16": "float64", "float32": "float64", "complex64": "complex128"}


class DisagreementError(TraceError):
    """The recording does not compute what its function does."""


@dataclass(frozen=True)
class Verdict:
    """The judge's grade for one answer."""

    # "value" or "vjp".
    check: str
    # As on the command line: "ok", "imprecise", "wrong", and so on.
    grade: str
    # The worst element and the reason, in words.
    text: str
    # The decimal digits on which the largest error leaves the largest element right, where all were compared.
    digits: float | None
    fails: bool
    is_decided: bool


def kernel_outline(recording: Recording) -> Json:
    """The recording as a case for a kernel: with the inputs that get no gradient, and how to call it."""
    case, call = recording.outline(), recording.call
    names = list(case["inputs"])
    case["direction"] = dict.fromkeys(names[at] for at in fixed_positions(call.inputs, call.parameter_count))
    is_plain = recording.description == {"arguments": [{"input": at} for at in range(len(names))]}
    is_flat = all(name == "out" or name == f"out[{at}]" for at, name in enumerate(recording.outputs))
    if not (is_plain and is_flat) or recording.library == "jax":
        case["call"] = recording.description
    return case


def buffer_notes(function: Any) -> list[str]:
    names = [name for name, _ in function.named_buffers()] if calling.is_module(function) else []
    tables = calling.table_names(function)
    shared = dict.fromkeys(name.rpartition(".")[2] for name in names if name not in tables)
    note = f"the kernel gets the reference's {', '.join(shared)}; how it makes or updates those buffers is not checked"
    return [note] * bool(shared)


def _cotangent(seed: int, output: Tensor) -> HostTensor | None:
    random, shape = np.random.default_rng(seed), (1 + ("complex" in output.dtype), *output.shape)
    parts = random.uniform(0.5, 1, shape) * random.choice([-1, 1], shape)
    return (
        rounded(parts[0] + 1j * parts[1] if len(parts) > 1 else parts[0], output.dtype)
        if is_floating(output.dtype)
        else None
    )


def _capped_halfway(integers: HostTensor) -> HostTensor:
    """A cap keeps their range and their order, for they may be indices or offsets."""
    array = integers.array
    cap = (int(array.min()) + int(array.max())) // 2 if array.size else 0
    return HostTensor(integers.dtype, np.asarray(np.minimum(array, array.dtype.type(cap))))


@dataclass(frozen=True)
class BoundCall:
    """A function on the same tensors each time."""

    function: Callable[..., Sequence[Any]]
    # By name and in the order of the arguments, each tensor and what it must still hold.
    kept: dict[str, tuple[Any, HostTensor]]
    cotangents: Sequence[HostTensor | None] = ()

    @property
    def buffers(self) -> list[Any]:
        return [each for each, _ in self.kept.values()]

    @property
    def run(self) -> Callable[[], Sequence[Any]]:
        return functools.partial(self.function, *self.buffers)

    def changed(self) -> list[str]:
        return [
            name
            for name, (now, host) in self.kept.items()
            if host_of_result(now).array.tobytes() != host.array.tobytes()
        ]


class Examiner:
    """Grades answers to a recording on its own inputs."""

    def __init__(self, recording: Recording, strict: bool = False) -> None:
        self.recording, self._strict = recording, strict
        self.runtime = copy.copy(runtime_of(recording.session.library))
        self._description = recording.description
        self.hosts = [each.elements() for each in recording.call.inputs]
        self._case = json.dumps(kernel_outline(recording))
        self._shown: list[Any] = []
        fixed = fixed_positions(recording.call.inputs, recording.call.parameter_count)
        self._moving = tuple(at for at, each in enumerate(self.hosts) if is_floating(each.dtype) and at not in fixed)

    @property
    def has_gradient(self) -> bool:
        """Whether the library can differentiate it, and the judge can grade that quickly."""
        has_own = any(step.op == "value_and_grad" for step in self.recording.session.scope.steps)
        varies = any(is_floating(each.dtype) and each.value.varies for each in self.recording.outputs.values())
        return self.recording.session.library != "numpy" and bool(self._moving) and varies and not has_own

    def declare_overwritten(self, names: Sequence[str]) -> None:
        """Every function then gets copies of these inputs, or of the cotangent."""
        known: dict[str, int | str] = {each.name: at for at, each in enumerate(self.recording.call.inputs)}
        known["cotangent"] = "cotangent"
        for name in set(names) - known.keys():
            raise ValueError(_core.unknown_name("input", name, list(known)))
        overwritten = [*self._description.get("overwrites", ()), *(known[name] for name in names)]
        self._description = self._description | {"overwrites": overwritten}

    def _flat(self, function: Any) -> Callable[..., Sequence[Any]]:
        return calling.adapted(function, self._description, self.recording.call.objects)

    def at_home(self) -> Any:
        return self.runtime.as_at_home(each.dtype for each in self.hosts)

    def grade(self, got: Sequence[Any], cotangents: Sequence[HostTensor | None] = ()) -> Verdict:
        weights = [held(each) if each else None for each in cotangents]
        answer = [held(host_of_result(each)) for each in got]
        found = json.loads(_core.grade(self._case, list(map(held, self.hosts)), weights, answer, self._strict))
        check = "vjp" if cotangents else "value"
        return Verdict(
            check, found["grade"], found["text"], found.get("overall_digits"), found["fails"], found["is_decided"]
        )

    def _copies(self, hosts: Iterable[tuple[str, HostTensor]]) -> dict[str, tuple[Any, HostTensor]]:
        return {name: (self.runtime.from_host(HostTensor(each.dtype, each.array.copy())), each) for name, each in hosts}

    def _inputs(self) -> dict[str, tuple[Any, HostTensor]]:
        return self._copies(zip(json.loads(self._case)["inputs"], self.hosts, strict=True))

    def forward_call(self, function: Any) -> BoundCall:
        return BoundCall(self._flat(function), self._inputs())

    def holding(self, buffer: Any, values: Any) -> Any:
        """The buffer with these values in it, or else the new tensor itself."""
        if not self.runtime.dialect.is_mutable:
            # While it lives, no later tensor can take its address and be mistaken for it.
            self._shown.append(values)
            return values
        if values is not buffer:
            buffer[...] = values
        return buffer

    def restore(self, call: BoundCall) -> None:
        for buffer, host in call.kept.values() if self.runtime.dialect.is_mutable else ():
            buffer[...] = self.runtime.from_host(host)

    def run_on_other_values(self, call: BoundCall) -> None:
        """Calls it once on other values, so that what it keeps is stale."""
        has_floats = any(is_floating(each.dtype) for each in self.hosts)
        other = HostTensor.with_other_values if has_floats else _capped_halfway
        others = [self.holding(buffer, self.runtime.from_host(other(host))) for buffer, host in call.kept.values()]
        with suppress(Exception):  # The other values may make a matrix singular.
            call.function(*others)
        self.restore(call)

    def scaled_arguments(self, call: BoundCall, factor: float) -> list[Any]:
        """New tensors for the call. A module's parameters stay, since it may keep work that depends on them alone."""
        parameters = range(len(self.hosts) - self.recording.call.parameter_count, len(self.hosts))
        return [
            buffer if at in parameters else self.runtime.from_host(host.scaled(factor))
            for at, (buffer, host) in enumerate(call.kept.values())
        ]

    def backward_call(self, function: Any) -> BoundCall:
        """A call of the function and its backward pass."""
        cotangents = [_cotangent(at, y) for at, y in enumerate(self.recording.outputs.values())]
        differentiated = tuple(at for at, each in enumerate(cotangents) if each)
        task = lowering.Task("eager", "r", self._moving, differentiated, calls_kernel=True)
        program = json.loads(self.recording.session.scope.program.wire_text(_core.op_names()))
        derivative = lowered(self.recording.session.library, program, task, self._flat(function))
        kept = self._inputs()
        weights = self._copies((f"cotangent {at}", each) for at, each in enumerate(cotangents) if each)
        # A gradient takes no direction, and the inputs fill its place.
        places = [*range(len(kept)), *self._moving, *range(len(kept), len(kept) + len(weights))]
        arranged = operator.itemgetter(*places)
        return BoundCall(lambda *tensors: derivative(*arranged(tensors)), kept | weights, cotangents)


def _difference(recording: Recording, with_gradient: bool) -> Verdict | None:
    examiner, function = Examiner(recording), recording.call.function
    with examiner.at_home(), np.errstate(all="ignore"):
        if (verdict := examiner.grade(examiner.forward_call(function).run())).fails:
            return verdict
        # Nothing says that the library can differentiate the function as it is written.
        with suppress(RuntimeError, TypeError, ValueError):
            if with_gradient and examiner.has_gradient:
                call = examiner.backward_call(function)
                verdict = examiner.grade(call.run(), call.cotangents)
    return verdict if verdict.fails else None


def _in_64_bits(recording: Recording) -> Recording:
    def widened(host: Callable[[], HostTensor], dtype: str) -> Callable[[], HostTensor]:
        return lambda: rounded(numbers_of(host()), dtype)

    inputs = [
        dataclasses.replace(each, dtype=WIDER[each.dtype], elements=widened(each.elements, WIDER[each.dtype]))
        if each.dtype in WIDER
        else each
        for each in recording.call.inputs
    ]
    return record_in(
        recording.library, recording.call.with_inputs(inputs), 2 * len(recording.session.scope.steps) + 1000
    )


def require_agreement(recording: Recording, with_gradient: bool = True) -> None:
    if recording.library == DIALECT or (verdict := _difference(recording, with_gradient)) is None:
        return
    # If the two agree in 64 bits, the recording is right, and it is the library that loses digits.
    if any(each.dtype in WIDER for each in recording.call.inputs):
        with suppress(Exception):
            if _difference(_in_64_bits(recording), with_gradient) is None:
                return
    what = "value" if verdict.check == "value" else "gradient"
    raise DisagreementError(
        f"the function's own {what} is not that of its recording: {verdict.text}. "
        "It keeps state, draws random numbers, computes outside its library, or meets a fault of that library"
    )
