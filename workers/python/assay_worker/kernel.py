"""A user's function, which stands in for the library."""

import codecs
import difflib
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from . import calling, native_call
from .program import Json, NoDerivativeError, UnsupportedError, Value, joined, literal
from .runtime import Outputs, Poison, Runtime

# By library, an expression that makes an array for a shared library to fill.
EMPTY = {"numpy": "np.empty({shape}, '{dtype}')", "torch": "torch.empty({shape}, dtype=torch.{dtype})"}

# They change a kernel's answer, so its reproducer sets them too.
DECISIVE_VARIABLES = ("TRITON_INTERPRET", "TRITON_F32_DEFAULT", "NVIDIA_TF32_OVERRIDE")
PYTHON_SOURCE = """\
import os
import runpy
import sys

sys.path[:0] = map(os.path.expanduser, {folders})
original = runpy.run_path(os.path.expanduser({path}), run_name={module})[{name}]
"""
PLAIN_CALL = """

def kernel(*inputs):
    outputs = original(*inputs)
    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)

"""
DESCRIBED_CALL = """
import json

call = json.loads({call})
kernel = adapted(built(original, decoded(call.get("class_arguments", []), (), ())), call)
"""

# What PyTorch and JAX say of a function that was not written to be differentiated, or not in this way.
NOT_DIFFERENTIABLE = re.compile(
    r"requires grad|automatic differentiation|setup_context|must implement|forward.mode|forward AD|differentiate twice"
    r"|derivative for .* is not implemented|doesn't have storage|Tracer\w*Error|ConcretizationTypeError"
    r"|(differentiation|transpose|jvp) rule|not support (JVP|transpose)|Reverse-mode differentiation does not"
    r"|no autograd formula|is not differentiable",
    re.IGNORECASE,
)


class LoadError(Exception):
    """The whole message about a file or function that cannot be loaded."""


class KernelError(Exception):
    """The whole message about a fault of the kernel, which no wording of its own can make `unsupported`."""


def _described(error: BaseException, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def home_of(path: str) -> tuple[list[str], str]:
    """The folders that the file imports from, and a name for it that lies within its package."""
    root = Path(path).parent
    packages: list[str] = []
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, packages = root.parent, [root.name, *packages]
    return [*dict.fromkeys([os.path.dirname(path), str(root)])], ".".join([*packages, "__kernel__"])


@functools.cache
def _triton_interpreter() -> ModuleType | None:
    """Our module of that name, once it has mended the interpreter. None where kernels do not run in it."""
    if os.environ.get("TRITON_INTERPRET") != "1" or importlib.util.find_spec("triton") is None:
        return None
    from . import triton_interpreter

    triton_interpreter.mend_interpreter()
    return triton_interpreter


def _parameters(function: Any) -> list[inspect.Parameter]:
    """Empty for a function that has no signature."""
    is_module_class = inspect.isclass(function) and hasattr(function, "forward")
    try:
        signature = inspect.signature(function.forward if is_module_class or calling.is_module(function) else function)
    except (TypeError, ValueError):
        return []
    return list(signature.parameters.values())[is_module_class:]


def required_count(function: Any) -> int:
    return sum(each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in _parameters(function))


def parameter_names(function: Any, count: int) -> list[str]:
    """A name for each of at least that many positional arguments."""
    names: list[str] = []
    for each in _parameters(function):
        names += [f"{each.name}[{at}]" for at in range(count)] if each.kind == each.VAR_POSITIONAL else [each.name]
    return names + [chr(ord("a") + at % 26) for at in range(len(names), count)]


def _output_values(program: Json, node: int | None) -> list[Value]:
    entry = program["functions"][-1]
    outputs = entry["outputs"] if node is None else entry["nodes"][node]["out"]
    return [Value.declared("", entry["values"][at]) for at in outputs]


@dataclass(frozen=True)
class Kernel:
    path: str
    # Empty where no other process can load the function from that file.
    name: str
    runtime: Runtime
    # None for a shared library.
    function: Callable[..., Any] | None
    # The arguments that a case cannot hold, and so gives by their positions here.
    objects: Sequence[Any] = ()
    # For a class, its objects by the text of their arguments.
    _instances: dict[str, Any] = field(default_factory=dict)

    @property
    def operands(self) -> int | None:
        return None if self.function is None else required_count(self.function) or None

    def _function_for(self, program: Json) -> Callable[..., Any] | None:
        """The user's function, as one of the program's inputs."""
        call = program.get("call", {})
        if self.function is None or not (call or inspect.isclass(self.function)):
            return self.function
        arguments = call.get("class_arguments", [])
        if (key := json.dumps(arguments)) not in self._instances:
            try:
                self._instances[key] = calling.built(self.function, calling.decoded(arguments, (), self.objects))
            except Exception as error:
                raise KernelError(f"it cannot be built: {_described(error, self.path)}") from error
        return calling.adapted(self._instances[key], call, self.objects)

    def source(self, program: Json, node: int | None = None) -> str:
        """Defines `kernel`, which returns a tuple."""
        path, name, dialect = literal(self.path), literal(self.name), self.runtime.dialect
        if not self.name or self.objects:
            raise UnsupportedError("no script can load this kernel and its arguments")
        if self.function is not None:
            variables = {each: os.environ[each] for each in DECISIVE_VARIABLES if each in os.environ}
            setting = f"import os\n\nos.environ.update({variables!r})\n" if variables else ""
            if mending := _triton_interpreter():
                setting += f"{inspect.getsource(mending)}\n\nmend_interpreter()\n"
            folders, module = home_of(self.path)
            setting += PYTHON_SOURCE.format(
                folders=literal(tuple(folders)), module=literal(module), path=path, name=name
            )
            if "call" not in program and not inspect.isclass(self.function):
                return setting + PLAIN_CALL
            call = literal(json.dumps(program.get("call", {})))
            return f"{setting}\n{inspect.getsource(calling)}{DESCRIBED_CALL.format(call=call)}"
        empty = EMPTY[dialect.name]
        outputs = joined(empty.format(shape=literal(y.shape), dtype=y.dtype) for y in _output_values(program, node))
        return (
            f"import os\n{dialect.imports}\n{inspect.getsource(native_call)}\n\n"
            f"native = native_function(os.path.expanduser({path}), {name})\n"
            f"bind = lambda *inputs: native(inputs, [{outputs}])\nkernel = lambda *inputs: tuple(bind(*inputs)())\n"
        )

    def _is_from_a_rule(self, error: Exception, is_forward: bool) -> bool:
        """Whether the user's own code was running as a derivative rule. After the forward pass, all of it is."""
        library = sys.modules[self.runtime.dialect.name].__path__[0]
        not_the_users = (library + os.sep, os.path.dirname(__file__) + os.sep, "<")
        in_rule = not is_forward
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename.startswith(not_the_users):
                in_rule |= frame.name in self.runtime.rule_callers
            elif in_rule and os.path.dirname(frame.filename) != os.path.dirname(os.__file__):
                return True
        return False

    def blamed(self, error: Exception, nesting: str, is_forward: bool = False) -> Exception:
        """What to report for an error in the kernel or in its derivative rule."""
        if isinstance(error, KernelError | UnsupportedError) or self.runtime.status_of(error) == "refused":
            return error
        if (mending := _triton_interpreter()) and (lacking := mending.interpreter_limit(error)):
            return UnsupportedError(f"Triton's interpreter has no {lacking}; check it with --device cuda")
        # A sound rule may be unfit to be differentiated again. At the first order, nothing excuses its errors.
        is_broken_rule = len(nesting) == 1 and self._is_from_a_rule(error, is_forward)
        if nesting and not is_broken_rule and NOT_DIFFERENTIABLE.search(f"{type(error).__name__}: {error}"):
            return NoDerivativeError(f"it cannot be differentiated: {type(error).__name__}")
        return KernelError(_described(error, self.path))

    def _defined(self, program: Json, node: int | None = None) -> dict[str, Any]:
        namespace: dict[str, Any] = {}
        exec(self.source(program, node), namespace)
        return namespace

    def unbound(self, program: Json) -> Callable[..., Outputs]:
        """A function of any inputs, with little of ours in it."""
        function = self._function_for(program) or self._defined(program)["kernel"]
        return lambda *inputs: outputs if isinstance(outputs := function(*inputs), tuple | list) else (outputs,)

    def prepared(self, program: Json, inputs: list[Any]) -> tuple[Callable[[], Outputs], Callable[[], None] | None]:
        """A call with nothing of ours in it, and for a shared library a way to overwrite the outputs that it reuses."""
        self.bound(program, "")(*inputs)
        if (function := self._function_for(program)) is not None:
            is_bare = not isinstance(function(*inputs), tuple | list)
            return (lambda: (function(*inputs),)) if is_bare else functools.partial(function, *inputs), None
        call = self._defined(program)["bind"](*inputs)
        outputs = call()

        def spoil() -> None:
            for output in outputs:
                output[...] = 0

        return call, spoil

    def bound(self, program: Json, nesting: str, node: int | None = None) -> Callable[..., Outputs]:
        """A function that returns the program's or the node's results, or says whose fault it is that it cannot."""
        function, count = self._function_for(program), len(_output_values(program, node))
        if function is None:
            if nesting:
                raise NoDerivativeError("a shared library has no derivatives")
            function = self._defined(program, node)["kernel"]

        def call(*inputs: Any) -> Outputs:
            try:
                returned = function(*inputs)
            except Exception as error:
                raise self.blamed(error, nesting, is_forward=True) from error
            outputs = tuple(returned) if isinstance(returned, tuple | list) else (returned,)
            if len(outputs) != count or not all(hasattr(each, "dtype") for each in outputs):
                kinds = ", ".join(type(each).__name__ for each in outputs[:5])
                kinds = f"a {type(returned).__name__} of {kinds}" if isinstance(returned, tuple | list) else kinds
                raise KernelError(f"it must return {count} array{'s' * (count > 1)}: it returned {kinds}")
            if nesting and self.runtime.is_cut_off(inputs, outputs):
                raise NoDerivativeError(f"it has no {'backward' if nesting[-1] == 'r' else 'forward-mode'} rule")
            return outputs

        return call


def _python_function(path: str, name: str) -> Callable[..., Any]:
    if Path(path).read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise LoadError(f"{path}: is UTF-16; save it as UTF-8")
    folders, module_name = home_of(path)
    sys.path[:0] = folders
    sys.argv = [path]
    sys.dont_write_bytecode = True
    loader = importlib.machinery.SourceFileLoader(module_name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))
    module.__file__ = path
    sys.modules[loader.name] = module
    try:
        _triton_interpreter()
        loader.exec_module(module)
    except ModuleNotFoundError as error:
        hint = f"--on {error.name}" if error.name in ("torch", "jax") else "a subject that has it: see docs/kernels.md"
        raise LoadError(f"{path}: {_described(error, path)}; use {hint}") from error
    except (Exception, SystemExit) as error:
        raise LoadError(f"{path}: {_described(error, path)}") from error
    functions: dict[str, Callable[..., Any]] = {key: each for key, each in vars(module).items() if callable(each)}
    if name not in functions:
        nearest = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, functions, 1, 0.75))
        raise LoadError(f"{path}: has no function '{name}'{nearest}")
    return functions[name]


def prepare_process(runtime: Runtime) -> None:
    """Makes unwritten memory show, and mends Triton's interpreter if it has been imported."""
    Poison.uninstall()
    runtime.poison_fresh_memory()
    if "triton" in sys.modules:
        _triton_interpreter()


def load_kernel(path: str, name: str, runtime: Runtime) -> Kernel:
    prepare_process(runtime)
    if path.lower().endswith(".py"):
        return Kernel(path, name, runtime, _python_function(path, name))
    if runtime.device != "cpu":
        raise LoadError(f"{path}: a shared library runs on the CPU alone")
    if runtime.dialect.name not in EMPTY:
        raise LoadError(f"{path}: a shared library takes the arrays of numpy or torch")
    try:
        native_call.native_function(path, name)
    except OSError as error:
        raise LoadError(f"{error}; a kernel is a .py file or a shared library") from error
    except AttributeError as error:
        raise LoadError(f"{path}: has no function '{name}'; in C++, declare it with ASSAY_KERNEL") from error
    return Kernel(path, name, runtime, None)
