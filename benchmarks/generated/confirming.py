"""Confirms a finding in plain PyTorch. Of assay's work, only the failing inputs are used."""

from typing import Any

import torch

from .calls import are_same, kernel_of, reference_and_calls
from .checkout import Candidate
from .forking import Json
from .loading import described
from .screening import TOLERANCE

CONFIRMED, NOT_CONFIRMED = "confirmed", "not confirmed"
# An error counts if it is this many times both the reference's own in the same dtype, and one rounding.
MARGIN = 16


def _tensor(given: Json) -> Any:
    dtype = getattr(torch, given["dtype"])
    numbers = [complex(*map(float, each)) if dtype.is_complex else float(each) for each in given["data"]]
    return torch.tensor(numbers, dtype=torch.complex128 if dtype.is_complex else torch.float64).to(dtype)


def _laid_out(given: Json) -> Any:
    x = _tensor(given).reshape(given["shape"])
    backwards = tuple(reversed(range(x.ndim)))
    match given.get("layout", "compact"):
        case "transposed":
            return x.permute(backwards).contiguous().permute(backwards)
        case "strided":
            return torch.stack([x, torch.ones_like(x)], -1)[..., 0]
        case "offset":
            return torch.cat([x.new_ones(1), x.flatten()])[1:].view(x.shape)
    return x


def _widened(x: Any) -> Any:
    return x.to(torch.complex128 if x.is_complex() else torch.float64 if x.is_floating_point() else x.dtype)


def _difference(got: Any, plain: Any, right: Any) -> str | None:
    """`plain` is the reference's result in the kernel's dtype, and `right` its result in float64."""
    if got.shape != plain.shape or got.dtype != plain.dtype:
        return f"it returns {got.dtype} {list(got.shape)} for {plain.dtype} {list(plain.shape)}"
    is_off = got != right
    if got.is_floating_point() or got.is_complex():
        limits = torch.finfo(got.dtype)
        own_error = (plain - right).abs().nan_to_num(nan=0, posinf=0)
        is_near = (got - right).abs() <= MARGIN * torch.maximum(own_error, limits.eps * right.abs() + limits.tiny)
        # The kernel may overflow or give a NaN where the reference does so in the same dtype.
        is_excused = (got == right) | (~plain.isfinite() & ~got.isfinite() & ((got == plain) | (plain != right)))
        is_off = ~((is_near & right.isfinite()) | is_excused)
    if not is_off.any():
        return None
    got, right = _widened(got)[is_off], _widened(right)[is_off].to(_widened(got).dtype)
    side = "within" if torch.allclose(got, right, TOLERANCE, TOLERANCE) else "beyond"
    return f"it gives {got[0].item():.8g} for {right[0].item():.8g}, {side} allclose"


def confirmed(candidate: Candidate, number: int, inputs: list[Json]) -> Json:
    reference, calls = reference_and_calls(candidate)
    like, kernel = calls[number].of(reference), calls[number].of(kernel_of(candidate))
    for_like, for_kernel = ([_laid_out(each) for each in inputs] for _ in range(2))
    try:
        right = like(*(_widened(_laid_out(each)) for each in inputs))
        plain = like(*for_like)
    except Exception as error:
        return {"outcome": NOT_CONFIRMED, "why": f"the reference raises {described(error)}"}
    try:
        got = kernel(*for_kernel)
    except Exception as error:
        return {"outcome": CONFIRMED, "why": f"it raises {described(error)}"}
    why = next(filter(None, map(_difference, got, plain, right)), None)
    if why is None and not are_same(for_like, for_kernel):
        why = "it leaves other values in its inputs than the reference does"
    return {"outcome": CONFIRMED if why else NOT_CONFIRMED, "why": why or "it agrees with the reference"}
