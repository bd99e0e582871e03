"""Times the instances in data/programs, each of which has a program for every backend in place of an einsum."""

import runpy
import sys
import time
from pathlib import Path
from typing import Any
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]


def milliseconds_of(instance: dict[str, Any], backend: str, warmups: int, runs: int) -> list[float]:
    """Each call of a program waits for its outputs. Loading the program and its inputs is not timed."""
    with mock.patch.object(sys, "argv", ["program", str(ROOT / instance["inputs_file"])]):
        call = runpy.run_path(str(ROOT / instance["programs"][backend]))["call"]
    times = []
    for _ in range(warmups + runs):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return times[warmups:]
