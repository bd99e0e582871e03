"""A user's function, which stands in for the library."""

import codecs
import difflib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import native_call
from .program import Json, UnsupportedError, Value, literal
from .runtime import Outputs, Runtime

# By library, an expression that makes an array for a shared library to fill.
EMPTY = {"numpy": "np.empty({shape}, '{dtype}')", "torch": "torch.empty({shape}, dtype=torch.{dtype})"}

PYTHON_SOURCE = """\
import runpy
import sys

sys.path.insert(0, {folder})
original = runpy.run_path({path})[{name}]


def kernel(*inputs):
    outputs = original(*inputs)
    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)

"""


class LoadError(Exception):
    """The whole message about a file or function that cannot be loaded."""


class KernelError(Exception):
    """The whole message about a fault of the kernel, which no wording of its own can make `unsupported`."""


def _described(error: BaseException, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def _output_values(program: Json) -> list[Value]:
    entry = program["functions"][-1]
    return [Value.declared("", entry["values"][at]) for at in entry["outputs"]]


@dataclass(frozen=True)
class Kernel:
    path: str
    name: str
    runtime: Runtime
    # None for a shared library.
    function: Callable[..., Any] | None

    @property
    def operands(self) -> int | None:
        try:
            parameters = inspect.signature(self.function).parameters.values() if self.function else ()
        except ValueError:
            return None
        return sum(each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in parameters) or None

    def source(self, program: Json) -> str:
        """Defines `kernel`, which returns a tuple."""
        path, name, dialect = literal(self.path), literal(self.name), self.runtime.dialect
        if self.function:
            interpreted = "import os\n\nos.environ['TRITON_INTERPRET'] = '1'\n" * ("TRITON_INTERPRET" in os.environ)
            return interpreted + PYTHON_SOURCE.format(folder=literal(os.path.dirname(self.path)), path=path, name=name)
        empty = EMPTY[dialect.name]
        outputs = ", ".join(empty.format(shape=literal(y.shape), dtype=y.dtype) for y in _output_values(program))
        return (
            f"{dialect.imports}\n{inspect.getsource(native_call)}\n\nnative = native_function({path}, {name})\n"
            f"kernel = lambda *inputs: tuple(native(inputs, [{outputs}]))\n"
        )

    def bound(self, program: Json, differentiated: bool) -> Callable[..., Outputs]:
        """The kernel as a function that returns the program's outputs, or says whose fault it is that it cannot."""
        function, count = self.function, len(_output_values(program))
        if function is None:
            if differentiated:
                raise UnsupportedError("a shared library has no derivatives")
            namespace: dict[str, Any] = {}
            exec(self.source(program), namespace)
            function = namespace["kernel"]

        def call(*inputs: Any) -> Outputs:
            try:
                returned = function(*inputs)
            except Exception as error:
                # The check of the value has shown whether it runs at all.
                if differentiated:
                    raise UnsupportedError(f"it cannot be differentiated: {type(error).__name__}") from error
                if self.runtime.status_of(error) == "refused":
                    raise
                raise KernelError(_described(error, self.path)) from error
            outputs = tuple(returned) if isinstance(returned, tuple | list) else (returned,)
            if len(outputs) != count or not all(hasattr(each, "dtype") for each in outputs):
                kinds = ", ".join(type(each).__name__ for each in outputs[:5])
                raise KernelError(f"it must return {count} array{'s' * (count > 1)}: it returned {kinds}")
            if differentiated and self.runtime.is_cut_off(inputs, outputs):
                raise UnsupportedError("it has no backward rule")
            return outputs

        return call


def _python_function(path: str, name: str) -> Callable[..., Any]:
    if Path(path).read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise LoadError(f"{path}: is UTF-16; save it as UTF-8")
    # As for a script, the file can import its neighbours.
    sys.path.insert(0, os.path.dirname(path))
    sys.argv = [path]
    sys.dont_write_bytecode = True
    loader = importlib.machinery.SourceFileLoader("__kernel__", path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))
    module.__file__ = path
    sys.modules[loader.name] = module
    try:
        loader.exec_module(module)
    except ModuleNotFoundError as error:
        hint = f"--on {error.name}" if error.name in ("torch", "jax") else "a subject that has it: see docs/kernels.md"
        raise LoadError(f"{path}: {_described(error, path)}; use {hint}") from error
    except (Exception, SystemExit) as error:
        raise LoadError(f"{path}: {_described(error, path)}") from error
    functions: dict[str, Callable[..., Any]] = {key: each for key, each in vars(module).items() if callable(each)}
    if name not in functions:
        nearest = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, functions, 1))
        raise LoadError(f"{path}: has no function '{name}'{nearest}")
    return functions[name]


def load_kernel(path: str, name: str, runtime: Runtime) -> Kernel:
    runtime.poison_fresh_memory()
    if path.endswith(".py"):
        return Kernel(path, name, runtime, _python_function(path, name))
    if runtime.dialect.name not in EMPTY:
        raise LoadError(f"{path}: a shared library takes the arrays of numpy or torch")
    try:
        native_call.native_function(path, name)
    except OSError as error:
        raise LoadError(f"{error}; a kernel is a .py file or a shared library") from error
    except AttributeError as error:
        raise LoadError(f"{path}: has no function '{name}'; in C++, declare it with ASSAY_KERNEL") from error
    return Kernel(path, name, runtime, None)
