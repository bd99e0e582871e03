"""Times `assay replay` on PyTorch against a bare Python loop, and measures assay's own memory."""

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
BARE_LOOP = Path(__file__).with_name("bare_replay.py")


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the process itself, without its workers.
    peak_megabytes: float
    output: str


def run(*command: str | Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = int(found[1]) * 1024 / 1e6
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode not in statuses:
            raise SystemExit(f"{command} ended with status {process.returncode}")
        output.seek(0)
        return Cost(seconds, peak, output.read())


def run_replay(records: Path, record: str) -> Cost:
    # 1 says that a library failed a check.
    return run(ASSAY, "replay", records, "--on", "torch", "--json", "--record", record, statuses=(0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("python", type=Path, help="the interpreter of assay's PyTorch environment")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as record:
        first = run_replay(arguments.records, record)
        print(f"filling the cache: {first.seconds:.1f} s, {first.peak_megabytes:.0f} MB")
        ratios = []
        for _ in range(arguments.rounds):
            bare, ours = run(arguments.python, BARE_LOOP, arguments.records), run_replay(arguments.records, record)
            if json.loads(bare.output)["computed"] < 0.99 * len(json.loads(ours.output)["results"]):
                raise SystemExit(f"the bare loop did less work than the replay: {bare.output}")
            ratios.append(ours.seconds / bare.seconds)
            print(f"bare loop {bare.seconds:.1f} s; replay {ours.seconds:.1f} s, {ours.peak_megabytes:.0f} MB")
    print(f"replay / bare loop: median {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
