"""Records PyTorch's OpInfo samples, and grades PyTorch's values. Run it with a Python that has torch and expecttest."""

import argparse
import itertools
import re
import warnings
from collections import Counter
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

import assay
from assay.testing import assert_correct

DTYPES = (torch.float32, torch.complex64, torch.int64, torch.bool)
# Their results are whatever the memory holds, beside the arguments or in a new allocation.
UNSPECIFIED = re.compile(r"(new_)?empty|as_strided.*partial")


def sample_outcome(op: Any, sample: Any) -> tuple[str, str]:
    def function(x: Any, args: Any, kwargs: Any) -> Any:
        return op.op(x, *args, **kwargs)

    arguments = (sample.input, sample.args, sample.kwargs)
    try:
        got = function(*torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, arguments))
    except (RuntimeError, AssertionError, TypeError):
        return "undecided", "PyTorch refuses the sample"
    try:
        assert_correct(got, function, *arguments)
    except AssertionError as error:
        return "fails", str(error)
    except (assay.TraceError, NotImplementedError) as error:
        return "fails" if "is not that of its recording" in str(error) else "not recorded", str(error)
    except RuntimeError as error:
        return "undecided" if "nothing was checked" in str(error) else "not recorded", str(error)
    return "passes", ""


def op_outcome(op: Any, most: int | None) -> tuple[str, str]:
    """The worst outcome among its samples, in the first of the dtypes that it takes."""
    dtype = next((each for each in DTYPES if each in op.supported_dtypes("cpu")), None)
    samples = itertools.islice(op.sample_inputs("cpu", dtype), most) if dtype else ()
    outcomes = dict(sample_outcome(op, each) for each in samples)
    worst = next((each for each in ("fails", "not recorded", "passes") if each in outcomes), "undecided")
    return worst, outcomes.get(worst, "it has no samples on a CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the ops' names")
    parser.add_argument("--samples", type=int, help="the most samples of each op (default: all)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    counts: Counter[str] = Counter()
    for op in op_db:
        if re.search(arguments.only, op.full_name) and not UNSPECIFIED.match(op.full_name):
            outcome, reason = op_outcome(op, arguments.samples)
            counts[outcome] += 1
            if outcome != "passes":
                print(f"{op.full_name}: {outcome}: {' '.join(reason.split())[:200]}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()), f"of {counts.total()} ops")


if __name__ == "__main__":
    main()
