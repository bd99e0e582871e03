"""Times `assay report` on records of 100 and of 1,000 runs, each a copy of 200 real entries with all their samples."""

import ctypes
import itertools
import json
import os
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from usage import usage_of

RECORD = Path(__file__).resolve().parent.parent / "record"
ENTRIES = 200
SIZES = (100, 1000)


class Hash(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def run_text() -> str:
    """The record's run with the most measurements, repeated under new names, and without its start."""
    runs = (json.loads(file.read_text()) for file in RECORD.glob("runs/*/run.json"))
    run = max(runs, key=lambda each: len(each["measurements"]))
    copies = (
        {**each, "workload": f"copy{k}-{each['workload']}"} for k in itertools.count() for each in run["measurements"]
    )
    return json.dumps({**run, "started": "START", "measurements": list(itertools.islice(copies, ENTRIES))}) + "\n"


def write_record(folder: Path, text: str, runs: int) -> None:
    xxhash = ctypes.CDLL(str(Path(sys.prefix, "lib", "libxxhash.so"))).XXH3_128bits
    xxhash.restype = Hash
    for day in range(runs):
        started = datetime(2027, 1, 1) + timedelta(day)
        content = text.replace("START", f"{started:%FT%TZ}", 1).encode()
        digest = f"{xxhash(content, ctypes.c_size_t(len(content))).high:016x}"
        run = folder / "runs" / f"{started:%Y%m%dT%H%M%SZ}-{digest[:8]}"
        run.mkdir(parents=True)
        (run / "run.json").write_bytes(content)


def report(record: Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    began = time.perf_counter()
    _, megabytes = usage_of("report", "--record", record, "--output", record / "site")
    return time.perf_counter() - began, megabytes


def main() -> None:
    text = run_text()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (Path(scratch, str(runs)) for runs in SIZES)
        for record, runs in zip((small, large), SIZES, strict=True):
            write_record(record, text, runs)
        os.sync()
        report(small)  # It may have to install Plotly.
        figures = [report(record) for record in (small, large, small)]
    for runs, (seconds, megabytes) in zip((*SIZES, SIZES[0]), figures, strict=True):
        print(f"{runs:5} runs of {len(text) / 1e6:.1f} MB: {seconds:.1f} s, {megabytes:.0f} MB")
    print(f"ratio of times: {2 * figures[1][0] / (figures[0][0] + figures[2][0]):.1f}")


if __name__ == "__main__":
    main()
