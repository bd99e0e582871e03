"""One-line checks for pytest."""

import inspect
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Function = Callable[..., Any] | str
SUBJECT = "own-interpreter"


def _name_of(function: Function, callers_globals: Mapping[str, Any]) -> str:
    """The file and the name under which another process finds this very object, with whatever wraps it."""
    if isinstance(function, str):
        return function
    home = inspect.getmodule(inspect.unwrap(function))
    for names in (vars(home) if home else {}, callers_globals):
        for name, value in names.items():
            if value is function and str(names.get("__file__")).endswith(".py"):
                return f"{names['__file__']}:{name}"
    raise ValueError(f"{function!r} must have a name at the top of a file, for another process to load it")


def check_kernel(
    kernel: Function,
    like: Function,
    *,
    arrays: str = "numpy",
    device: str = "cpu",
    dtype: str = "float32",
    shapes: str | None = None,
    attrs: Mapping[str, Any] | None = None,
    checks: str | None = None,
    layouts: str | None = None,
    timeout: float | None = None,
    strict: bool = False,
    cases: int = 100,
    seed: int = 0,
    record: str | Path = "assay-record",
) -> None:
    """Runs `assay fuzz` on the kernel in this interpreter's environment. Findings raise an AssertionError."""
    __tracebackhide__ = True
    callers_globals = inspect.stack(0)[1].frame.f_globals
    options = {
        "kernel": _name_of(kernel, callers_globals),
        "like": _name_of(like, callers_globals),
        "on": SUBJECT,
        "device": device,
        "dtype": dtype,
        "shapes": shapes,
        "checks": checks,
        "layouts": layouts,
        "timeout": timeout,
        "strict": "true" if strict else None,
        "attrs": json.dumps(attrs) if attrs else None,
        "cases": str(cases),
        "seed": str(seed),
        "record": str(record),
    }
    build = os.environ.get("ASSAY_BUILD")
    command = [os.path.join(build, "assay")] if build else [sys.executable, "-m", "assay"]
    # The kernel's file must find what it found when pytest imported it.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.NamedTemporaryFile("w", suffix=".toml", encoding="utf-8") as subjects:
        library, python = (json.dumps(text, ensure_ascii=False) for text in (arrays, sys.executable))
        subjects.write(f"assay_subjects = 1\n[subjects.{SUBJECT}]\nlibrary = {library}\npython = {python}\n")
        subjects.flush()
        process = subprocess.run(
            [*command, "fuzz", *(f"--{name}={value}" for name, value in options.items() if value is not None)],
            env={**os.environ, "ASSAY_SUBJECTS": subjects.name, "PYTHONPATH": path, "ASSAY_USER_PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
    if process.returncode == 1:
        raise AssertionError(process.stdout)
    if process.returncode != 0:
        raise RuntimeError(process.stderr)
