"""Hunts each problem of a KernelBench checkout against itself, and then with its result scaled by 1.01."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ASSAY = Path(os.environ["ASSAY_BUILD"]) / "assay"
PLANTED = """
import runpy

class Planted(runpy.run_path({problem!r})["Model"]):
    def forward(self, *arguments):
        right = super().forward(*arguments)
        return right * 1.01 if right.is_floating_point() else (right * 1.01).ceil().to(right.dtype)
"""


@dataclass(frozen=True)
class Hunt:
    status: int
    seconds: float
    cases: int
    decided: list[str]
    is_wrong: bool
    text: str


def hunted(kernel: str, problem: Path, options: list[str], folder: str) -> Hunt:
    command = [str(ASSAY), "fuzz", "--json", "--on=torch", f"--kernel={kernel}", f"--like={problem}:Model", *options]
    start = time.monotonic()
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    found = json.loads(process.stdout or "{}")
    decided = sorted({each["check"] for each in found.get("coverage", ()) if each["decided"]})
    text = found.get("text") or process.stderr
    seconds = time.monotonic() - start
    return Hunt(process.returncode, seconds, found.get("cases", 0), decided, ": wrong in value" in text, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to assay fuzz.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", default="level[12]/", help="a regular expression for LEVEL/FILE")
    parser.add_argument("--every", type=int, default=1, help="take one problem in so many")
    arguments, options = parser.parse_known_args()
    files = sorted(arguments.checkout.resolve().glob("KernelBench/level*/*.py"))
    problems = [each for each in files if re.search(arguments.only, f"{each.parent.name}/{each.name}")]
    if not problems:
        parser.error(f"no problem matches in {arguments.checkout}")
    times, good = [], 0
    for problem in problems[:: arguments.every]:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "planted.py").write_text(PLANTED.format(problem=str(problem)), "utf-8")
            own = hunted(f"{problem}:Model", problem, options, folder)
            is_passed = own.status == 0
            planted = ["--dtype=float32", "--checks=value", "--cases=4", "--seconds=1"]
            is_caught = is_passed and hunted("planted.py:Planted", problem, planted, folder).is_wrong
        outcome = (
            f"{own.cases} cases pass in {', '.join(own.decided)}; the error is {'caught' if is_caught else 'missed'}"
        )
        shown = outcome if is_passed else f"exit status {own.status}: {own.text.strip()[:400]}"
        print(f"{problem.parent.name}/{problem.name}  {own.seconds:.0f} s  {shown}", flush=True)
        times.append(own.seconds)
        good += is_caught
    print(f"{good} of {len(times)} pass and fail as they should; the median takes {statistics.median(times):.1f} s")


if __name__ == "__main__":
    main()
