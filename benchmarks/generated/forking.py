"""Runs a step in a fork, so that a kernel can neither hang the study nor spoil the next one."""

import json
import os
import resource
import select
import signal
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DIED, TIMED_OUT = "kills its process", "takes too long"
MOST_BYTES = 8 << 30


def _run_child(step: Callable[[], Json], folder: str) -> None:
    os.setpgid(0, 0)
    os.chdir(folder)
    tempfile.tempdir = folder
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    try:
        result = step()
    except Exception:
        result = {"fault": traceback.format_exc()}
    # A kernel that wrote out of bounds can kill the process at any later point.
    Path("unfinished.json").write_text(json.dumps(result), "utf-8")
    os.rename("unfinished.json", "result.json")


def forked(step: Callable[[], Json], seconds: float) -> Json:
    """The step's result, or an `outcome` that says why it has none. It runs in an empty folder of its own."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ended, alive = os.pipe()
        if (child := os.fork()) == 0:
            try:
                _run_child(step, folder)
            finally:
                os._exit(0)
        os.close(alive)
        try:
            has_ended = bool(select.select([ended], [], [], seconds)[0])
        finally:
            os.close(ended)
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            os.waitpid(child, 0)
        file = Path(folder, "result.json")
        result: Json = {"outcome": DIED if has_ended else TIMED_OUT}
        if has_ended and file.exists():
            result = json.loads(file.read_text("utf-8"))
    if "fault" in result:
        raise RuntimeError(f"the study itself failed:\n{result['fault']}")
    return result | {"seconds": round(time.monotonic() - start, 2)}


class Cache:
    """Results by kernel and step, with a line in the file for each."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        lines = file.read_text("utf-8").splitlines() if file and file.exists() else []
        self._results: dict[tuple[str, str], Json] = {
            (each["kernel"], each["step"]): each for each in map(json.loads, lines)
        }

    def result(self, kernel: str, name: str, step: Callable[[], Json], seconds: float) -> Json:
        if (kernel, name) not in self._results:
            result = self._results[kernel, name] = {"kernel": kernel, "step": name} | forked(step, seconds)
            if self._file:
                with self._file.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(result) + "\n")
        return self._results[kernel, name]
