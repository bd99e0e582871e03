"""Runs the C++ tests and pytest, and ends with one line of counts. With arguments, runs only pytest on them."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import coverage_floor
from passes import ROOT, jobs


def outcome_of(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "skipped" if case.find("skipped") is not None or case.get("status") == "notrun" else "passed"


def run_suite(command: list[str], report_option: str) -> Counter[str]:
    """Counts a suite's JUnit report. A suite that ends badly with no failure to show for it counts as one."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        status = subprocess.run([*command, f"{report_option}{report}"], cwd=ROOT).returncode
        if report.exists():
            counts.update(outcome_of(case) for case in ElementTree.parse(report).iter("testcase"))
    if (status != 0 or not counts) and not counts["failed"]:
        print(f"{' '.join(command)}: ended with status {status} after reporting {counts.total()} tests", flush=True)
        counts["failed"] += 1
    return counts


def side_by_side() -> list[str]:
    return ["--numprocesses", str(jobs()), "--dist", "loadgroup"]


def main(arguments: list[str]) -> int:
    counts: Counter[str] = Counter()
    counts_lines = bool(os.environ.get("ASSAY_COVERAGE")) and not arguments
    if counts_lines:
        coverage_floor.forget_counts()
    if not arguments:
        for binary in sorted(Path(os.environ["ASSAY_BUILD"], "tests").glob("*_test")):
            # The build folder keeps the binary of a room whose tests are gone.
            if any((ROOT / "src" / binary.name.removesuffix("_test")).glob("*_test.cc")):
                print(binary.name, flush=True)
                counts += run_suite([str(binary), "--gtest_brief=1"], "--gtest_output=xml:")
    counts += run_suite([sys.executable, "-m", "pytest", *(arguments or side_by_side())], "--junitxml=")
    if counts_lines:
        counts["passed" if coverage_floor.holds() else "failed"] += 1
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
