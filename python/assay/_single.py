"""`assert_correct` and `time_kernel`: a kernel beside its reference, on the arguments at hand."""

import dataclasses
import gc
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._data import is_floating
from ._recording.agreement import BoundCall, Examiner, Verdict, buffer_notes, require_agreement
from ._recording.libraries import dtype_of, library_of, with_gradients
from ._recording.recording import call_of, candidates_for, record
from ._tree import leaves
from ._workers import calling

BLOCKS = 10
ROUNDS = 5


@dataclass(frozen=True)
class Ratio:
    """The kernel's time over the reference's, with its 95% interval, and the seconds of one call of each."""

    ratio: float
    low: float
    high: float
    # "faster", "slower", "on-par" or "inconclusive".
    verdict: str
    kernel_seconds: float
    like_seconds: float

    def __str__(self) -> str:
        times = f"{self.kernel_seconds * 1e3:.3g} ms against {self.like_seconds * 1e3:.3g} ms"
        return f"{self.verdict}: {self.ratio:.3g} ({self.low:.3g} to {self.high:.3g}), {times}"


@dataclass(frozen=True)
class Timing:
    forward: Ratio
    # A forward pass together with its backward pass. None where the reference has no gradient.
    backward: Ratio | None

    def __str__(self) -> str:
        return f"forward {self.forward}" + (f"\nforward and backward {self.backward}" if self.backward else "")


def _examiner(like: Callable[..., Any], args: Sequence[Any], strict: bool, calls_kernel: bool) -> Examiner:
    """Of a kernel that it calls, it can also grade the gradient and the changes to the arguments."""
    if not callable(like):
        raise TypeError(f"like must be a function, not {like!r}; only check_kernel takes an op's name")
    call = dataclasses.replace(call_of(like, args), shows_changes=calls_kernel)
    with with_gradients():
        recording = record(call, candidates_for(call, "numpy"))
        require_agreement(recording, with_gradient=calls_kernel)
    return Examiner(recording, strict)


def _passed(verdict: Verdict) -> Verdict:
    __tracebackhide__ = True
    if verdict.fails:
        raise AssertionError(f"the {verdict.check} is {verdict.grade}: {verdict.text}")
    if not verdict.is_decided:
        raise RuntimeError(f"nothing was checked, since the {verdict.check} is {verdict.grade}: {verdict.text}")
    return verdict


def _graded_value(examiner: Examiner, got: Sequence[Any]) -> Verdict:
    __tracebackhide__ = True
    due = examiner.recording.outputs
    if len(got) != len(due):
        raise AssertionError(f"there are {len(got)} results, and the reference has {len(due)}")
    for each, (name, right) in zip(got, due.items(), strict=True):
        dtype = dtype_of(each if library_of(each) else np.asarray(each))
        # A Python number has no width of its own.
        if dtype != right.dtype and (library_of(each) or is_floating(dtype) != is_floating(right.dtype)):
            raise AssertionError(f"{name} is {dtype}, not {right.dtype}")
    return _passed(examiner.grade(got))


def assert_correct(got: Any, like: Callable[..., Any], /, *args: Any, strict: bool = False) -> Verdict:
    """Grades `got`, a tensor or a nest of them, as an answer to `like(*args)`. It needs no tolerance.

    A wrong answer raises an AssertionError. One that cannot be decided raises a RuntimeError.
    """
    __tracebackhide__ = True
    examiner = _examiner(like, args, strict, calls_kernel=False)
    try:
        # For a function that returns nothing, `got` has the arguments that it changes.
        results = list(calling.flat(got, examiner.recording.form or True))
    except ValueError as error:
        raise AssertionError(str(error)) from None
    return _graded_value(examiner, results)


def _seconds_per_call(call: Callable[[], Any], calls: int) -> float:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls
    finally:
        if was_enabled:
            gc.enable()


def _ratio(calls: Sequence[Callable[[], Any]], seconds: float) -> Ratio:
    """The two take turns, and which goes first alternates, so that a drift of the machine meets both alike."""
    turn = seconds / (2 * BLOCKS * ROUNDS)
    counts = [max(int(turn / min(_seconds_per_call(call, 1) for _ in range(3))), 1) for call in calls]
    times: list[list[list[float]]] = [[[] for _ in range(BLOCKS)] for _ in calls]
    for number in range(BLOCKS * ROUNDS):
        for side in (number % 2, 1 - number % 2):
            times[side][number // ROUNDS].append(_seconds_per_call(calls[side], counts[side]))
    kernel_seconds, like_seconds = (statistics.median(each for block in side for each in block) for side in times)
    return Ratio(*_core.time_ratio(*times), kernel_seconds, like_seconds)


def _require_right(examiner: Examiner, call: BoundCall) -> None:
    __tracebackhide__ = True
    got = call.run()
    if changed := call.changed():
        raise AssertionError(f"it changes {', '.join(changed)}; if it may, say so with overwrites")
    if call.cotangents:
        _passed(examiner.grade(got, call.cotangents))
    else:
        _graded_value(examiner, got)


def _require_no_reuse(examiner: Examiner, call: BoundCall) -> None:
    __tracebackhide__ = True
    copies = examiner.scaled_arguments(call, 1)

    def time_on_new_inputs(factor: float, calls: int) -> float | None:
        unseen = list(map(examiner.holding, call.buffers, examiner.scaled_arguments(call, factor)))
        # Writing those has pushed the kernel's code out of the caches, and a call on the copies brings it back.
        arguments = list(copies)
        forced = examiner.runtime.forcing(lambda: call.function(*arguments))
        forced()
        arguments[:] = unseen
        with suppress(Exception):  # The new values may be outside its domain.
            return calls * _seconds_per_call(forced, calls)
        return None

    if reason := _core.reuse_of_results(time_on_new_inputs):
        raise RuntimeError(f"it was not timed, since {reason}. Leave an input that never changes out of args")
    examiner.restore(call)


def time_kernel(
    kernel: Callable[..., Any],
    like: Callable[..., Any],
    args: Sequence[Any],
    *,
    overwrites: Sequence[str] = (),
    seconds: float = 1,
) -> Timing:
    """Times the kernel against `like` on `args`, for about `seconds` each way, once its answers have passed."""
    __tracebackhide__ = True
    examiner = _examiner(like, args, strict=False, calls_kernel=True)
    examiner.declare_overwritten([overwrites] if isinstance(overwrites, str) else overwrites)
    if any(getattr(each, "is_cuda", False) for each in leaves(tuple(args)).values()):
        examiner.runtime.device = "cuda"
    for note in buffer_notes(like):
        print(f"assay: {note}")

    def ratio_of(bound: Callable[[Any], BoundCall]) -> Ratio:
        __tracebackhide__ = True
        calls = [bound(kernel), bound(like)]
        examiner.run_on_other_values(calls[0])
        try:
            _require_right(examiner, calls[0])
        except AssertionError as error:
            error.add_note("This followed a call on other values, which shows a kernel that keeps stale results.")
            raise
        _require_no_reuse(examiner, calls[0])
        ratio = _ratio([examiner.runtime.forcing(each.run) for each in calls], seconds)
        # A kernel that keeps state may be right only at first.
        _require_right(examiner, calls[0])
        return ratio

    with examiner.at_home(), with_gradients():
        forward = ratio_of(examiner.forward_call)
        return Timing(forward, ratio_of(examiner.backward_call) if examiner.has_gradient else None)
