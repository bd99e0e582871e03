"""Gives a hunt each known fault's op and 20 seconds, and says whether it finds that very fault."""

import argparse
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

CASES = Path(__file__).parent.parent / "tests" / "cases"
SECONDS = 20


def deficiency(a: Any) -> int:
    return int(a.shape[-1] - np.min(np.linalg.matrix_rank(a)))


# Beyond the op and the check, what a finding must have to count. Each takes the finding and its inputs.
CAUSES: dict[str, Callable[..., Any]] = {
    "jax-acosh-left-half-plane": lambda f, z: "complex" in f["dtype"] and (z.real < 0).any(),
    "jax-det-rank-two": lambda _, a: deficiency(a) >= 2,
    "jax-erfcx-band": lambda f, x: f["grade"] == "wrong" and ((x > 9) & (x < 27)).any(),
    "jax-i0-at-zero": lambda _, x: (x == 0).all(),
    "torch-atan2-half": lambda f, a, b: f["dtype"] == "float16" and np.hypot(a, b).max() < 1 / 16,
    "torch-cholesky-inverse": lambda f, _: f["trigger"] == "ordinary values",
    "torch-det-forward-twice": lambda _, a: deficiency(a) == 0,
    "torch-det-singular": lambda _, a: deficiency(a) == 1,
    "torch-layer-norm-third": lambda f, *_: f["trigger"] == "ordinary values",
    "torch-logaddexp-spread": lambda f, a, b: f["grade"] == "nonfinite" and abs(a - b).max() > 10,
    "torch-matrix-exp-large-cotangent": lambda f, _: "scaled probes" in f["trigger"],
    "torch-sinc-at-zero": lambda _, x: (x == 0).all(),
}


@functools.cache
def findings_of(library: str, op: str, seed: int, record: str) -> Any:
    command = [os.path.join(os.environ["ASSAY_BUILD"], "assay"), "fuzz", "--on", library, "--op", op]
    # An empty compilation cache, as on a user's first hunt.
    subjects = Path(record, "subjects.toml")
    cache = json.dumps(tempfile.mkdtemp(dir=record))
    subjects.write_text(f"assay_subjects = 1\n[subjects.{library}.env]\nASSAY_COMPILE_CACHE = {cache}\n")
    process = subprocess.run(
        [*command, "--seconds", str(SECONDS), "--seed", str(seed), "--record", record, "--json"],
        env={**os.environ, "ASSAY_SUBJECTS": str(subjects)},
        capture_output=True,
        check=False,
    )
    return json.loads(process.stdout)["findings"]


def inputs_of(finding: dict[str, Any]) -> list[Any]:
    return [
        np.reshape([complex(*map(float, x)) if isinstance(x, list) else float(x) for x in each["data"]], each["shape"])
        for each in json.loads(Path(finding["case"]).read_text())["inputs"].values()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CAUSES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    found = 0
    with tempfile.TemporaryDirectory() as record:
        for name in arguments.names:
            case = json.loads((CASES / f"{name}.json").read_text())
            findings = findings_of(name.split("-")[0], case["ops"][-1]["op"], arguments.seed, record)
            same = [
                each for each in findings if each["check"] in case["checks"] and CAUSES[name](each, *inputs_of(each))
            ]
            found += bool(same)
            print(name, f"at case {min(each['first_case'] for each in same)}" if same else "MISSED", flush=True)
    print(f"{found} of {len(arguments.names)} found")


if __name__ == "__main__":
    main()
