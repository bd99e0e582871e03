"""`check_kernel`: a hunt of a Python function, started from Python."""

import copy
import inspect
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._data import Json
from ._in_process import Host
from ._recording.examples import ranges_in
from ._recording.libraries import LIBRARIES, library_of, named_packages, runtime_of
from ._recording.reference import Reference
from ._tree import leaves
from ._workers import calling
from ._workers import kernel as kernels

Function = Callable[..., Any] | str
# The least and the largest value. None leaves that end open.
Bounds = tuple[float | None, float | None]
Names = str | Sequence[str] | None
# Nothing can stop a call in the caller's process, so a time-out would only turn slowness into a finding.
NO_TIMEOUT = 86_400


@dataclass(frozen=True)
class Coverage:
    """How often one check was decided, and the most elements in a case in which it was."""

    check: str
    decided: int
    largest: int


@dataclass(frozen=True)
class Hunt:
    """What a passing hunt checked."""

    cases: int
    seconds: float
    coverage: tuple[Coverage, ...]
    # The folder that keeps it.
    run: Path
    text: str


def _name_of(function: Function, callers_globals: Mapping[str, Any]) -> str | None:
    """The file and the name under which another process finds this very object, with whatever wraps it."""
    if isinstance(function, str):
        return function
    home = inspect.getmodule(inspect.unwrap(function))
    for names in (vars(home) if home else {}, callers_globals):
        for name, value in names.items():
            if value is function and str(names.get("__file__")).lower().endswith(".py"):
                return f"{names['__file__']}:{name}"
    return None


def _stand_in(function: Any, callers_globals: Mapping[str, Any], folder: str) -> str:
    """A name for reports, in a file that exists. A notebook has none of its own."""
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    spare = Path(folder, "notebook.py")
    spare.touch()
    paths = (getattr(getattr(function, "__code__", None), "co_filename", ""), callers_globals.get("__file__"), spare)
    return f"{next(each for each in map(str, paths) if each.endswith('.py') and os.path.isfile(each))}:{name}"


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


def _library_for(functions: Sequence[Function], args: Sequence[Any] | None) -> str:
    shown = [library_of(each) for each in leaves(tuple(args or ())).values()] + [
        "torch" for each in functions if calling.is_module(each)
    ]
    return next(filter(None, shown), "numpy")


def _needs_own_process(kernel: Function, like: Function, device: str, timeout: float | None) -> bool:
    if isinstance(kernel, str) or (isinstance(like, str) and ":" in like) or timeout is not None:
        return True
    # Triton chooses its interpreter when a kernel is defined, and here that has happened already.
    return device == "cpu" and "triton" in named_packages(kernel) and os.environ.get("TRITON_INTERPRET") != "1"


def _host(
    kernel: Any, like: Any, name: str | None, args: Sequence[Any] | None, arrays: str, device: str, place: str
) -> Host:
    runtime = copy.copy(runtime_of(arrays))
    runtime.device = device
    path, _, function = (name or place).rpartition(":")

    def subject(objects: Sequence[Any]) -> kernels.Kernel:
        kernels.prepare_process(runtime)
        return kernels.Kernel(path, function if name else "", runtime, kernel, objects)

    def reference(request: Json) -> Reference:
        examples = None if args is None else (args, ranges_in(args))
        return Reference(like, request["operands"], arrays, examples, values_only=request["values_only"])

    return Host(subject, reference, "like")


def check_kernel(
    kernel: Function,
    like: Function,
    *,
    args: Sequence[Any] | None = None,
    arrays: str | None = None,
    isolate: bool = False,
    device: str | None = None,
    dtype: Any = None,
    shapes: str | None = None,
    values: str | Bounds | Sequence[str | Bounds | None] | None = None,
    attrs: Mapping[str, Any] | None = None,
    checks: Names = None,
    layouts: Names = None,
    fixed: Names = None,
    overwrites: Names = None,
    timeout: float | None = None,
    strict: bool = False,
    cases: int = 100,
    seed: int = 0,
    record: str | Path = "assay-record",
) -> Hunt:
    """Runs `assay fuzz` on the kernel, in this process unless it is to be isolated, and prints what was checked.

    Findings raise an AssertionError. A check or a dtype in which nothing was decided raises a RuntimeError.
    """
    __tracebackhide__ = True
    if args is not None and (isinstance(like, str) or not isinstance(args, list | tuple)):
        raise ValueError("args is a tuple of example arguments, and goes with a function as `like`")
    arrays = arrays or _library_for((kernel, like), args)
    device = device or (
        "cuda" if any(getattr(each, "is_cuda", False) for each in leaves(tuple(args or ())).values()) else "cpu"
    )
    if arrays not in LIBRARIES:
        raise ValueError(f"arrays must be one of {', '.join(LIBRARIES)}, not {arrays!r}")
    for option, chosen in {"dtype": dtype, "checks": checks, "layouts": layouts}.items():
        if _listed(chosen) == "":
            raise ValueError(f"{option} must not be empty")
    if cases < 1:
        raise ValueError(f"cases must be at least 1, not {cases}")
    callers_globals = sys._getframe(1).f_globals
    name, likes_name = (_name_of(each, callers_globals) for each in (kernel, like))
    is_isolated = isolate or _needs_own_process(kernel, like, device, timeout)
    if is_isolated and (name is None or likes_name is None or args is not None):
        raise ValueError(
            "for another process to load them, the functions need names at the top of a file, and examples come from "
            "get_inputs and not from args. That is so with isolate, a timeout, or Triton without TRITON_INTERPRET=1"
        )
    with tempfile.TemporaryDirectory() as folder:
        options = {
            "kernel": name if is_isolated else _stand_in(kernel, callers_globals, folder),
            "like": likes_name if is_isolated or isinstance(like, str) else _stand_in(like, callers_globals, folder),
            "on": arrays,
            "device": device,
            "dtype": _listed(dtype),
            "shapes": shapes,
            "values": None if values is None else _values_text(values),
            "checks": _listed(checks),
            "layouts": _listed(layouts),
            "fixed": _listed(fixed),
            "overwrites": _listed(overwrites),
            "timeout": timeout if is_isolated else NO_TIMEOUT,
            "strict": "true" if strict else None,
            "attrs": json.dumps(attrs) if attrs else None,
            "cases": str(cases),
            "seed": str(seed),
            "record": str(record),
        }
        host = None if is_isolated else _host(kernel, like, name, args, arrays, device, str(options["kernel"]))
        process = _hunted(
            [f"--{key}={value}" for key, value in options.items() if value is not None], arrays, folder, host
        )
    return _outcome(process, name, arrays if device == "cpu" else f"{arrays}+{device}")


def _hunted(options: Sequence[str], arrays: str, folder: str, host: Host | None) -> subprocess.CompletedProcess[str]:
    build = os.environ.get("ASSAY_BUILD")
    command = [
        *([os.path.join(build, "assay")] if build else [sys.executable, "-m", "assay"]),
        "fuzz",
        "--json",
        *options,
    ]
    subjects, python = Path(folder, "subjects.toml"), json.dumps(sys.executable, ensure_ascii=False)
    subjects.write_text(f"assay_subjects = 1\n[subjects.{arrays}]\nlibrary = '{arrays}'\npython = {python}\n", "utf-8")
    # The kernel's file must find what it found when pytest imported it.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    environment = {**os.environ, "ASSAY_SUBJECTS": str(subjects), "PYTHONPATH": path, "ASSAY_USER_PYTHONPATH": path}
    return (
        host.run(command, environment)
        if host
        else subprocess.run(command, env=environment, capture_output=True, text=True)
    )


def _outcome(process: subprocess.CompletedProcess[str], name: str | None, on: str) -> Hunt:
    __tracebackhide__ = True
    found = json.loads(process.stdout or "{}")
    text = found.get("text", "")
    if process.returncode == 1:
        advice = f"To run a case again: assay check CASE --kernel {shlex.quote(name)} --on {on}" if name else ""
        if on == "numpy" and "numpy.ndarray" in text:
            advice += '\nThe kernel was given NumPy arrays. For others, pass arrays="torch" or arrays="jax".'
        raise AssertionError(text + advice)
    if process.returncode != 0:
        raise RuntimeError(text + process.stderr)
    notes = [
        line
        for line in process.stderr.splitlines(keepends=True)
        if " cases, " not in line and "the report is" not in line
    ]
    print(*notes, text, sep="", end="")
    coverage = tuple(Coverage(each["check"], each["decided"], each["largest"]) for each in found["coverage"])
    return Hunt(found["cases"], found["seconds"], coverage, Path(found["run"]), text)
