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
# The least and the largest value. None leaves that end open.
Bounds = tuple[float | None, float | None]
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


def _values_text(values: Any) -> str:
    """Bounds as --values takes them, from its own text, from a pair of numbers, or from a list with one per operand."""
    if values is None or isinstance(values, str):
        return values or "any"
    if not isinstance(values, list | tuple):
        raise TypeError(f"values takes text, a pair of numbers or a list of them, not {values!r}")
    if len(values) == 2 and not any(isinstance(end, str | list | tuple) for end in values):
        return "..".join("" if end is None else repr(float(end)) for end in values)
    return ";".join(map(_values_text, values))


def check_kernel(
    kernel: Function,
    like: Function,
    *,
    arrays: str = "numpy",
    device: str = "cpu",
    dtype: Any = "float32",
    shapes: str | None = None,
    values: str | Bounds | Sequence[str | Bounds | None] | None = None,
    attrs: Mapping[str, Any] | None = None,
    checks: str | Sequence[str] | None = None,
    layouts: str | Sequence[str] | None = None,
    timeout: float | None = None,
    strict: bool = False,
    cases: int = 100,
    seed: int = 0,
    record: str | Path = "assay-record",
) -> None:
    """Runs `assay fuzz` on the kernel in this interpreter's environment, and prints what was checked.

    Findings raise an AssertionError. A check or a dtype in which nothing was decided raises a RuntimeError.
    """
    __tracebackhide__ = True
    if arrays not in LIBRARIES:
        raise ValueError(f"arrays must be one of {', '.join(LIBRARIES)}, not {arrays!r}")
    for option, chosen in {"dtype": dtype, "checks": checks, "layouts": layouts}.items():
        if _listed(chosen) == "":
            raise ValueError(f"{option} must not be empty")
    if cases < 1:
        raise ValueError(f"cases must be at least 1, not {cases}")
    callers_globals = inspect.stack(0)[1].frame.f_globals
    name = _name_of(kernel, callers_globals)
    options = {
        "kernel": name,
        "like": _name_of(like, callers_globals),
        "on": arrays,
        "device": device,
        "dtype": _listed(dtype),
        "shapes": shapes,
        "values": None if values is None else _values_text(values),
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
        raise RuntimeError(process.stdout + process.stderr)
    print(process.stdout, end="")
