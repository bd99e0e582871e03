"""Runs assay with the given arguments, and prints its own resident memory in each tenth of the run."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

PARTS = 10


def resident_megabytes(pid: int) -> list[float]:
    """Empty once the process has ended."""
    return [int(each) / 1024 for each in re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())]


def main() -> int:
    process = subprocess.Popen([Path(os.environ["ASSAY_BUILD"]) / "assay", *sys.argv[1:]])
    samples: list[float] = []
    while process.poll() is None:
        samples += resident_megabytes(process.pid)
        time.sleep(0.25)
    parts = [samples[k * len(samples) // PARTS : (k + 1) * len(samples) // PARTS] for k in range(PARTS)]
    for name, figure in (("median", statistics.median), ("largest", max)):
        print(f"{name} MB in each tenth:", *(f"{figure(part):.0f}" for part in parts if part), file=sys.stderr)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
