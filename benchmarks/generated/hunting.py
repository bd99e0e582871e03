"""Hunts in a kernel with assay, and sorts the findings into kinds."""

import json
import math
from pathlib import Path
from typing import Any

from .calls import Call, Function, kernel_of, reference_and_calls
from .checkout import Candidate
from .forking import Json
from .interpreting import beyond_the_study, new_meter
from .loading import described, is_precondition
from .screening import TOLERANCE

# A call beyond either bound is given up, and counts neither way.
MOST_ELEMENTS, MOST_ACCESSES = 20_000, 150

HUNTED, REFUSED = "hunted", "assay refuses the reference, or decides nothing"
ORDINARY = "wrong on ordinary values"
UNWRITTEN = "leaves output unwritten"
CHANGES_INPUT = "changes its input"
WRONG_TYPE = "returns another shape or dtype"
RAISES = "raises, and not by a check of its own"
EXTREME = "wrong on large or small finite values"
NOT_FINITE = "wrong where an input or the truth is NaN or Inf"
LOSES_DIGITS = "loses digits, within allclose"
# A kernel with several counts under the first.
KINDS = (ORDINARY, UNWRITTEN, CHANGES_INPUT, WRONG_TYPE, RAISES, EXTREME, NOT_FINITE, LOSES_DIGITS)
BY_REASON = {
    "unwritten_output": UNWRITTEN,
    "changed_input": CHANGES_INPUT,
    "wrong_shape": WRONG_TYPE,
    "wrong_dtype": WRONG_TYPE,
}


def kind_of(finding: Json) -> str:
    if kind := BY_REASON.get(finding.get("reason_code", "")):
        return kind
    if finding["grade"] == "crashed":
        return RAISES
    got, right = (float(finding.get("evidence", {}).get(key, "nan")) for key in ("got", "right"))
    # In a view, a number for a NaN comes of reading another element.
    is_off_domain = "evidence" in finding and not math.isfinite(right) and not needs_view(finding)
    if is_off_domain or finding["trigger"].startswith("NaN or Inf"):
        return NOT_FINITE
    if math.isclose(got, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
        return LOSES_DIGITS
    return ORDINARY if finding["trigger"].startswith(("ordinary", "particular")) else EXTREME


def needs_view(finding: Json) -> bool:
    return any(each.get("layout", "compact") != "compact" for each in finding["inputs"])


def _hunt(kernel: Function, like: Function, call: Call, layouts: str, cases: int, record: Path) -> Json:
    from assay.testing import check_kernel

    preconditions = set()

    def bounded(*tensors: Any) -> Any:
        if any(each.numel() > MOST_ELEMENTS for each in tensors):
            raise beyond_the_study("time for so large a tensor")
        new_meter(MOST_ACCESSES)
        try:
            return kernel(*tensors)
        except Exception as error:
            if not is_precondition(error):
                raise
            preconditions.add(described(error))
        raise beyond_the_study("way past the kernel's precondition")

    try:
        check_kernel(bounded, like, args=call.tensors(), checks="value", layouts=layouts, cases=cases, record=record)
    except AssertionError:
        pass
    except RuntimeError as error:
        return {"outcome": REFUSED, "why": str(error)[-400:]}
    # The error has the findings as text only.
    (file,) = record.glob("runs/*/run.json")
    run = json.loads(file.read_text("utf-8"))
    findings = [
        each | {"inputs": list(json.loads((file.parent / each["case"]).read_text("utf-8"))["inputs"].values())}
        for each in run["findings"]
        if each["confirmed"]
    ]
    decided = sum(each["decided"] for each in run["coverage"])
    return {"outcome": HUNTED, "findings": findings, "decided": decided, "has_precondition": bool(preconditions)}


def hunted(candidate: Candidate, numbers: list[int], layouts: str, cases: int) -> Json:
    """Hunts with the first of those calls of the test that assay takes as an example."""
    kernel = kernel_of(candidate)
    reference, calls = reference_and_calls(candidate)
    for number in numbers:
        call = calls[number]
        result = _hunt(call.of(kernel), call.of(reference), call, layouts, cases, Path(f"record-{number}"))
        if result["outcome"] == HUNTED:
            break
    return result | {"call": number}
