"""One-line checks for pytest."""

import inspect
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

Function = Callable[..., Any] | str
LIBRARIES = ("numpy", "torch", "jax")


def _name_of(function: Function, callers_globals: Mapping[str, Any]) -> str:
    """The file and the name under which another process finds this very object, with whatever wraps it."""
    if isinstance(function, str):
        return function
    home = inspect.getmodule(inspect.unwrap(function))
    for names in (vars(home) if home else {}, callers_globals):
        for name, value in names.items():
            if value is function and str(names.get("__file__")).lower().endswith(".py"):
                return f"{names['__file__']}:{name}"
    raise ValueError(
        f"{function!r} must have a name at the top of a file, for another process to load it; wrap it in a def"
    )


def _listed(value: Any) -> str | None:
    """A name, a dtype of any of the libraries or a list of them, as the command line takes it."""
    if isinstance(value, list | tuple):
        return ",".join(str(_listed(each)) for each in value)
    return None if value is None else getattr(value, "__name__", str(value)).removeprefix("torch.")


def check_kernel(
    kernel: Function,
    like: Function,
    *,
    arrays: str = "numpy",
    device: str = "cpu",
    dtype: Any = "float32",
    shapes: str | None = None,
    attrs: Mapping[str, Any] | None = None,
    checks: str | Sequence[str] | None = None,
    layouts: str | Sequence[str] | None = None,
    timeout: float | None = None,
    strict: bool = False,
    cases: int = 100,
    seed: int = 0,
    record: str | Path = "assay-record",
) -> None:
    """Runs `assay fuzz` on the kernel in this interpreter's environment. Findings raise an AssertionError."""
    __tracebackhide__ = True
    if arrays not in LIBRARIES:
        raise ValueError(f"arrays must be one of {', '.join(LIBRARIES)}, not {arrays!r}")
    callers_globals = inspect.stack(0)[1].frame.f_globals
    name = _name_of(kernel, callers_globals)
    options = {
        "kernel": name,
        "like": _name_of(like, callers_globals),
        "on": arrays,
        "device": device,
        "dtype": _listed(dtype),
        "shapes": shapes,
        "checks": _listed(checks),
        "layouts": _listed(layouts),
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
        python = json.dumps(sys.executable, ensure_ascii=False)
        subjects.write(f"assay_subjects = 1\n[subjects.{arrays}]\nlibrary = '{arrays}'\npython = {python}\n")
        subjects.flush()
        process = subprocess.run(
            [*command, "fuzz", *(f"--{key}={value}" for key, value in options.items() if value is not None)],
            env={**os.environ, "ASSAY_SUBJECTS": subjects.name, "PYTHONPATH": path, "ASSAY_USER_PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
    if process.returncode == 1:
        on = arrays if device == "cpu" else f"{arrays}+{device}"
        advice = f"To run a case again: assay check CASE --kernel {shlex.quote(name)} --on {on}"
        if arrays == "numpy" and "numpy.ndarray" in process.stdout:
            advice += '\nThe kernel was given NumPy arrays. For others, pass arrays="torch" or arrays="jax".'
        raise AssertionError(process.stdout + advice)
    if process.returncode != 0:
        raise RuntimeError(process.stderr)
