"""The benchmark's kind of check: the calls of its test, compared with the reference by `allclose`."""

from typing import Any

import torch

from .calls import are_same, kernel_of, reference_and_calls
from .checkout import Candidate, barred_use
from .forking import DIED, TIMED_OUT, Json
from .interpreting import new_meter
from .loading import described

# Both the relative and the absolute one.
TOLERANCE = 1e-3
SKIPPED = "is skipped for what it imports or calls"
NOT_LOADED = "does not load"
NO_TEST = "has a test that does not run"
RAISES = "raises"
NO_LAUNCH = "launches no Triton kernel"
DIFFERS = "fails allclose"
PASSES = "passes"
OUTCOMES = (SKIPPED, NOT_LOADED, NO_TEST, RAISES, DIED, TIMED_OUT, DIFFERS, NO_LAUNCH, PASSES)


def _is_close(got: Any, right: Any) -> bool:
    if not (torch.is_tensor(got) and torch.is_tensor(right)):
        return type(got) is type(right) and bool(got == right)
    is_alike = got.shape == right.shape and got.dtype == right.dtype
    return is_alike and bool(torch.allclose(got, right, TOLERANCE, TOLERANCE, equal_nan=True))


def screened(candidate: Candidate) -> Json:
    """Where it passes, `calls` has the numbers of those that launch a kernel, with the best one for a hunt first."""
    try:
        if barred := barred_use(candidate.code):
            return {"outcome": SKIPPED, "why": barred}
        kernel = kernel_of(candidate)
    except (Exception, SystemExit) as error:
        return {"outcome": NOT_LOADED, "why": described(error)}
    try:
        reference, calls = reference_and_calls(candidate)
    except Exception as error:
        return {"outcome": NO_TEST, "why": described(error)}
    if not calls:
        return {"outcome": NO_TEST, "why": "it never calls the function"}
    ranked = []
    for number, call in enumerate(calls):
        torch.manual_seed(0)
        right = call.of(reference)(*(tensors := call.tensors()))
        torch.manual_seed(0)
        meter = new_meter()
        try:
            got = call.of(kernel)(*call.tensors())
        except Exception as error:
            return {"outcome": RAISES, "why": described(error)}
        if len(got) != len(right) or not all(map(_is_close, got, right)):
            return {"outcome": DIFFERS, "why": f"in call {number}"}
        if meter.launches:
            is_in_place = not are_same(tensors, call.tensors())
            ranked.append((is_in_place, -min(2, max((each.ndim for each in tensors), default=0)), number))
    return {"outcome": PASSES if ranked else NO_LAUNCH, "calls": [number for *_, number in sorted(ranked)]}
