"""Prints the workloads of a Python file as one JSON object, or records one of its functions for a hunt."""

import argparse
import codecs
import json
import os
import socket
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from . import _core
from ._data import Json
from ._recording.examples import example_arguments
from ._recording.reference import Reference
from ._recording.serving import FileError, MissingLibraryError, blaming, greeting_of, reply_to
from ._workers import kernel, memory, relay
from ._workload import declared

FORMAT_VERSION = 1


def _run_file(path: str) -> types.ModuleType:
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FileError(f"{path}: is UTF-16; save it as UTF-8")
    # As for a kernel, the file can import its neighbours, and the package that it lies in.
    folders, name = kernel.home_of(os.path.realpath(path))
    sys.path[:0] = folders
    sys.argv = [path]
    sys.dont_write_bytecode = True
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__, module.__package__ = path, name.rpartition(".")[0]
    with blaming(path):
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
            with blaming(f"{workload.declared_at.filename}:{workload.declared_at.lineno}"):
                entries.append(workload.json(with_cases))
        except MissingLibraryError:
            raise
        except FileError as error:
            raise FileError(f"{error} (in {workload.name})") from error
    return entries


def _function(module: types.ModuleType, name: str) -> Callable[..., Any]:
    functions: dict[str, Callable[..., Any]] = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise FileError(f"{module.__file__}: {_core.unknown_name('function', name, list(functions))}")
    return functions[name]


def _reference(arguments: argparse.Namespace) -> Reference:
    module = _run_file(arguments.file)
    function, get_inputs = _function(module, arguments.serve), vars(module).get("get_inputs")
    if arguments.inputs:
        is_same = os.path.samefile(arguments.inputs_file, arguments.file)
        get_inputs = _function(module if is_same else _run_file(arguments.inputs_file), arguments.inputs)
    with blaming(arguments.file):
        if "torch" in sys.modules:
            # A module's parameters are then the same in every hunt.
            sys.modules["torch"].manual_seed(0)
            # The hunt's own threads and the kernel's workers have the other cores.
            sys.modules["torch"].set_num_threads(1)
        class_arguments = vars(module).get("get_init_inputs", list)() if isinstance(function, type) else ()
        examples = example_arguments(get_inputs) if get_inputs else None
        reference = Reference(
            function, arguments.operands, arguments.arrays, examples, class_arguments, arguments.values_only
        )
    if reference.objects:
        raise FileError(
            f"{arguments.file}: an argument is a {type(reference.objects[0]).__name__}, which another process cannot "
            "be given; close over it in both functions, or use check_kernel"
        )
    return reference


def _serve(arguments: argparse.Namespace) -> None:
    shared = memory.SharedMemory(relay.MEMORY_DESCRIPTOR)
    with socket.socket(fileno=relay.SOCKET_DESCRIPTOR).makefile("rw") as stream:
        reference, greeting = greeting_of(lambda: _reference(arguments), shared, arguments.file)
        print(json.dumps(greeting, allow_nan=False), file=stream, flush=True)
        if reference is None:
            return
        for request in stream:
            reply = reply_to(reference, request, shared, arguments.file)
            print(json.dumps(reply, allow_nan=False), file=stream, flush=True)


@contextmanager
def _reserved_standard_output() -> Iterator[TextIO]:
    """Whatever else writes there from now on, an extension or a child process included, goes to standard error."""
    with os.fdopen(os.dup(1), "w") as reserved:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        yield reserved


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m assay.trace", description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--list", action="store_true", help="trace nothing, and leave the cases out")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="this workload; repeatable")
    parser.add_argument("--serve", metavar="FUNCTION", help="record it for the inputs that arrive on descriptor 3")
    parser.add_argument("--operands", type=int, default=1, help="how many it takes, if it has no signature")
    parser.add_argument("--arrays", help="the library whose arrays the kernel takes")
    parser.add_argument("--inputs", metavar="FUNCTION", help="it returns example arguments")
    parser.add_argument("--inputs-file", help="the file of that function")
    parser.add_argument("--values-only", action="store_true", help="do not check the recordings' gradients")
    arguments = parser.parse_args()
    if arguments.serve:
        if not relay.relay("reference", operands=arguments.operands, values_only=arguments.values_only):
            _serve(arguments)
        return 0
    with _reserved_standard_output() as output:
        try:
            workloads = _workloads(arguments.file, arguments.only, not arguments.list)
        except MissingLibraryError as error:
            print(error.library, file=output)
            print(error, file=sys.stderr)
            return 4
        except FileError as error:
            print(error, file=sys.stderr)
            return 2
        print(json.dumps({"assay_workloads": FORMAT_VERSION, "workloads": workloads}, allow_nan=False), file=output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
