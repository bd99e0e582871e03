"""Hunts in each right kernel of right_kernels/ with the default settings, and counts the failures."""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from right_kernels.table import ENTRIES, Entry

FAILING_GRADES = ("wrong", "nonfinite", "crashed")
GRADED = ("ok", "imprecise", "undecided", *FAILING_GRADES)
Finding = dict[str, Any]


@dataclass
class Hunt:
    name: str
    cases: int = 0
    seconds: float = 0
    # Results by grade, and those decided by check.
    counts: Counter[str] = field(default_factory=Counter)
    decided: Counter[str] = field(default_factory=Counter)
    # The worst comes first.
    findings: list[Finding] = field(default_factory=list)
    # What assay said, if it neither passed nor failed the kernel.
    objection: str = ""

    @property
    def failures(self) -> int:
        return sum(self.counts[grade] for grade in FAILING_GRADES)


def excess(finding: Finding) -> float:
    """The error, in allowances. A crash or a NaN is worse than any number."""
    evidence = finding.get("evidence", {})
    error, allowed = float(evidence.get("error", "inf")), float(evidence.get("allowed", "0"))
    return error / allowed if allowed > 0 and math.isfinite(error) else math.inf


def add_hunt(result: Hunt, options: list[str], cases: int, arguments: argparse.Namespace) -> None:
    """One process takes all of a kernel's dtypes, since starting PyTorch costs as much as hundreds of cases."""
    command = [arguments.assay, "fuzz", "--on", "torch", *options, "--cases", str(cases), "--json"]
    command += ["--seed", str(arguments.seed), "--record", str(arguments.record), *["--strict"] * arguments.strict]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    output = json.loads(done.stdout or "{}")
    if done.returncode not in (0, 1) or "cases" not in output:
        result.objection = " ".join([f"exit status {done.returncode}.", *done.stderr.splitlines()[-1:]])
    if "cases" in output:
        result.cases += output["cases"]
        result.seconds += output["seconds"]
        result.counts.update(output["counts"])
        result.decided.update({each["check"]: each["decided"] for each in output.get("coverage", [])})
        result.findings = sorted(result.findings + output["findings"], key=excess, reverse=True)


def hunt(entry: Entry, cases: int, arguments: argparse.Namespace) -> Hunt:
    """A case of any size costs ten times as much as a short one, so most are short."""
    result, long_cases = Hunt(entry.name), int(cases * arguments.long)
    for is_short, count in ((True, cases - long_cases), (False, long_cases)):
        if count:
            add_hunt(result, entry.fuzz_arguments(is_short), count, arguments)
    return result


def shares_text(counts: Counter[str]) -> str:
    graded = sum(counts[grade] for grade in GRADED) or 1
    return " ".join(f"{counts[grade] / graded:6.1%} {grade}" for grade in ("undecided", "imprecise"))


def decided_text(decided: Counter[str]) -> str:
    return f"  decided: {', '.join(f'{count} {check}' for check, count in decided.items())}" if decided else ""


def finding_text(finding: Finding) -> str:
    size = f" by {excess(finding):.3g} allowances" if math.isfinite(excess(finding)) else ""
    return f"{finding['check']} {finding['dtype']} {finding['grade']}{size}, {finding['trigger']}: {finding['case']}"


def show(result: Hunt, every_finding: bool) -> None:
    print(
        f"{result.name:<18} {result.cases:>6} cases {result.seconds:>6.1f} s {result.failures:>5} failed",
        shares_text(result.counts) + decided_text(result.decided),
    )
    for place, finding in enumerate(result.findings if every_finding else result.findings[:1]):
        print("    also:" if place else f"    worst of {len(result.findings)}:", finding_text(finding))
    if result.objection:
        print(f"    not checked: {result.objection}")
    sys.stdout.flush()


def parsed_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200_000, help="in all, shared equally among the kernels")
    parser.add_argument("--long", type=float, default=0.06, help="the share of cases whose axes have no bound")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression that a kernel's name must contain")
    parser.add_argument("--assay", default=Path(os.environ.get("ASSAY_BUILD", ""), "assay"), help="the binary to run")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="how many hunts run at once")
    parser.add_argument("--record", type=Path, default=Path("assay-record"), help="where failing cases are kept")
    parser.add_argument("--strict", action="store_true", help="keep imprecise results as findings too")
    parser.add_argument("--every-finding", action="store_true", help="and not only the worst of each kernel")
    arguments = parser.parse_args()
    try:
        arguments.entries = [each for each in ENTRIES if re.search(arguments.only, each.name)]
    except re.error as error:
        parser.error(f"--only: {error}")
    if not arguments.entries:
        parser.error(f"no kernel's name contains '{arguments.only}'")
    if min(arguments.cases, arguments.jobs) < 1:
        parser.error("--cases and --jobs must be positive")
    if not 0 <= arguments.long <= 1:
        parser.error("--long must lie between 0 and 1")
    if not (os.path.isfile(arguments.assay) and os.access(arguments.assay, os.X_OK)):
        parser.error(f"{arguments.assay} is not a program: run `./dev build assay_command`, or give --assay")
    arguments.assay = os.path.abspath(arguments.assay)
    return arguments


def main() -> int:
    arguments = parsed_arguments()
    share = -(-arguments.cases // len(arguments.entries))
    # A hunt starts PyTorch once for each core that it may use, so the hunts divide the cores among them.
    cores, jobs = sorted(os.sched_getaffinity(0)), min(arguments.jobs, len(arguments.entries))
    allotments = [cores[job % len(cores) :: jobs] for job in range(jobs)]
    results = []
    with ThreadPoolExecutor(jobs, initializer=lambda: os.sched_setaffinity(0, allotments.pop())) as pool:
        for result in pool.map(lambda entry: hunt(entry, share, arguments), arguments.entries):
            show(result, arguments.every_finding)
            results.append(result)

    counts = sum((each.counts for each in results), Counter())
    print("in all:", shares_text(counts) + decided_text(sum((each.decided for each in results), Counter())))
    failing = [each.name for each in results if each.failures or each.findings]
    unchecked = [each.name for each in results if each.objection]
    for label, listed in (("failed", failing), ("not checked", unchecked)):
        if listed:
            print(f"{label}: {', '.join(listed)}")
    failures, cases = sum(each.failures for each in results), sum(each.cases for each in results)
    print(f"{failures} false alarms in {cases} cases of {len(results) - len(unchecked)} kernels")
    return 1 if failing else 3 if unchecked else 0


if __name__ == "__main__":
    sys.exit(main())
