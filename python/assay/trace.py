"""Prints the workloads of a Python file as one JSON object."""

import argparse
import codecs
import inspect
import json
import os
import socket
import sys
import traceback
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from . import _core
from ._case import trace
from ._core import TraceError
from ._data import Json, uniform
from ._workload import declared

FORMAT_VERSION = 1
SOCKET_DESCRIPTOR = 3
# Frames of assay, of installed packages and of Python itself.
NOT_THE_USERS = (os.path.dirname(__file__) + os.sep, os.path.join(sys.base_prefix, "lib", ""), "<")


class FileError(Exception):
    """The whole message about a fault in the user's file."""


def _is_the_users(frame: traceback.FrameSummary) -> bool:
    return not frame.filename.startswith(NOT_THE_USERS) and "site-packages" not in Path(frame.filename).parts


@contextmanager
def _blaming(fallback: str) -> Iterator[None]:
    """Turns any exception into a message about the user's innermost line, or else about `fallback`."""
    try:
        yield
    except SyntaxError as error:
        place = f"{error.filename}:{error.lineno}" if error.filename and error.lineno else fallback
        raise FileError(f"{place}: {type(error).__name__}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = list(filter(_is_the_users, traceback.extract_tb(error.__traceback__)))
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else fallback
        message = str(error) if isinstance(error, TraceError) else f"{type(error).__name__}: {error}"
        raise FileError(f"{place}: {message}") from error


def _run_file(path: str) -> types.ModuleType:
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FileError(f"{path}: is UTF-16; save it as UTF-8")
    # As for a script, the file can import its neighbours.
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    sys.argv = [path]
    sys.dont_write_bytecode = True
    module = sys.modules["__workload__"] = types.ModuleType("__workload__")
    module.__file__ = path
    with _blaming(path):
        exec(compile(source, path, "exec"), vars(module))
    return module


def _workloads(path: str, only: list[str], with_cases: bool) -> list[Json]:
    _run_file(path)
    if not declared:
        raise FileError(
            f"{path}: declares no workload; call assay.workload(NAME, FUNCTION, ARGUMENTS...) at its top level"
        )
    for name in only:
        if name not in declared:
            raise FileError(f"{path}: {_core.unknown_name('workload', name, list(declared))}")
    entries = []
    for workload in [each for each in declared.values() if not only or each.name in only]:
        try:
            with _blaming(f"{workload.declared_at.filename}:{workload.declared_at.lineno}"):
                entries.append(workload.json(with_cases))
        except FileError as error:
            raise FileError(f"{error} (in {workload.name})") from error
    return entries


def _replies(path: str, name: str, requests: Iterable[str]) -> Iterator[Json]:
    """First the function's number of operands. Then, for each list of input types, its case or the fault."""
    functions = {key: value for key, value in vars(_run_file(path)).items() if callable(value)}
    if name not in functions:
        raise FileError(f"{path}: {_core.unknown_name('function', name, list(functions))}")
    parameters = inspect.signature(functions[name]).parameters.values()
    yield {"operands": sum(each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in parameters)}
    for request in requests:
        try:
            with _blaming(path):
                inputs = [uniform(each["shape"], each["dtype"]) for each in json.loads(request)]
                case = trace(functions[name], *inputs).json
            yield {"case": case}
        except FileError as error:
            yield {"error": str(error)}


def _serve(path: str, name: str) -> None:
    with socket.socket(fileno=SOCKET_DESCRIPTOR).makefile("rw") as stream:
        try:
            for reply in _replies(path, name, stream):
                print(json.dumps(reply, allow_nan=False), file=stream, flush=True)
        except FileError as error:
            print(json.dumps({"error": str(error)}), file=stream, flush=True)


def _reserve_standard_output() -> TextIO:
    """Whatever else writes there from now on, an extension or a child process included, goes to standard error."""
    reserved = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return reserved


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m assay.trace", description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--list", action="store_true", help="trace nothing, and leave the cases out")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="this workload; repeatable")
    parser.add_argument("--serve", metavar="FUNCTION", help="trace it for the types that arrive on descriptor 3")
    arguments = parser.parse_args()
    if arguments.serve:
        _serve(arguments.file, arguments.serve)
        return 0
    with _reserve_standard_output() as output:
        try:
            workloads = _workloads(arguments.file, arguments.only, not arguments.list)
        except FileError as error:
            print(error, file=sys.stderr)
            return 2
        print(json.dumps({"assay_workloads": FORMAT_VERSION, "workloads": workloads}, allow_nan=False), file=output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
