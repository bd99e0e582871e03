"""Turns a program into ordinary Python source that needs nothing but the library."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .dialect import Context, Dialect
from .program import Json, UnsupportedError, Value, decode, joined, literal, tuple_of
from .table import Call

# Longer functions delete each intermediate after its last use. Shorter ones are easier to read without.
SHORT_FUNCTION_NODES = 3


@dataclass(frozen=True)
class Task:
    """What to compute from a program. An empty nesting asks for its value."""

    mode: str
    nesting: str = ""
    moving_inputs: tuple[int, ...] = ()
    differentiated_outputs: tuple[int, ...] = ()
    timed: bool = False
    # Whether a function named `kernel`, which the source does not define, stands in for the program.
    calls_kernel: bool = False
    # The node of the entry that it stands in for instead, and the layout in which each result's cotangent reaches it.
    kernel_node: int | None = None
    kernel_layouts: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Source:
    """`entry` names a function of the inputs, then for a derivative the directions and cotangents that are present."""

    text: str
    entry: str


def lower(program: Json, task: Task, dialect: Dialect) -> Source:
    if task.mode not in dialect.modes:
        raise UnsupportedError(f"{dialect.name} has no {task.mode} mode")
    module = _Module(program["functions"], task, dialect)
    last = len(program["functions"]) - 1
    entry = module.derivative(last) if task.nesting else module.function(last, Context())
    return Source(module.text(), entry)


def defined(source: Source, mode: str, kernel: Callable[..., Any] | None = None) -> Callable[..., Sequence[Any]]:
    namespace: dict[str, Any] = {"kernel": kernel}
    exec(compile(source.text, f"<{mode} program>", "exec"), namespace)
    function: Callable[..., Sequence[Any]] = namespace[source.entry]
    return function


def _indented(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def _declared_values(function: Json, dialect: Dialect) -> list[Value]:
    values = [Value.declared(f"v{at}", value) for at, value in enumerate(function["values"])]
    for value in values:
        dialect.require_dtype(value.dtype)
    return values


def _last_uses(function: Json) -> dict[int, list[int]]:
    """For each node, the intermediates that nothing needs after it."""
    last = {index: at for at, node in enumerate(function["nodes"]) for index in (*node["in"], *node["out"])}
    outputs = set(function["outputs"])
    dying: dict[int, list[int]] = {}
    for index, at in last.items():
        if index >= function["parameters"] and index not in outputs:
            dying.setdefault(at, []).append(index)
    return dying


def _elements(attrs: Json) -> list[str]:
    return [literal(complex(*item) if isinstance(item, tuple) else item) for item in decode(attrs["data"])]


def _number_uses(function: Json, values: list[Value], dialect: Dialect) -> dict[tuple[int, int], str]:
    """By node and operand, the Python numbers that the library gets as such."""
    numbers = {
        node["out"][0]: _elements(node["attrs"])[0]
        for node in function["nodes"]
        if node["op"] == "constant" and node["attrs"].get("number") and node["attrs"]["dtype"] != "bool"
    }
    uses = {}
    for at, node in enumerate(function["nodes"] if numbers else ()):
        # A number takes its dtype from a tensor beside it.
        dtypes = {values[i].dtype for i in node["in"] if i not in numbers}
        for k, i in enumerate(node["in"]):
            if i in numbers and values[i].dtype in dtypes and k in dialect.number_operands.get(node["op"], ()):
                uses[at, k] = numbers[i]
    return uses


class _Module:
    """Collects definitions on demand. Equal text gets one name, so each content is built or compiled once."""

    def __init__(self, functions: list[Json], task: Task, dialect: Dialect) -> None:
        self._functions = functions
        self._task = task
        self._dialect = dialect
        self._constants: dict[str, str] = {}
        self._definitions: dict[tuple[str, str], str] = {}
        self._names: dict[tuple[int, Context, bool], str] = {}
        self._helpers: list[str] = []

    @functools.cached_property
    def _values(self) -> list[list[Value]]:
        """Made on first use, so that a library without derivatives says so before it objects to a dtype."""
        return [_declared_values(function, self._dialect) for function in self._functions]

    def text(self) -> str:
        constants = "\n".join(f"{name} = {code}" for code, name in self._constants.items())
        definitions = [f"{decorator}def {name}{rest}" for (decorator, rest), name in self._definitions.items()]
        return "\n\n\n".join(filter(None, [self._dialect.imports, constants, *self._helpers, *definitions])) + "\n"

    def function(self, index: int, context: Context, force_compile: bool = False) -> str:
        key = (index, context, force_compile)
        if key not in self._names:
            compiles = force_compile or self._starts_compiling(index, context)
            body = self._body(index, replace(context, compiled=context.compiled or compiles))
            self._names[key] = self._define("f", self._parameters(index), body, compiles)
        return self._names[key]

    def derivative(self, index: int) -> str:
        task = self._task
        self._require_autodiff()
        derivative = self._dialect.derivative(task.nesting, task.mode)
        self._helpers = derivative.helpers
        compiles = task.mode == "compiled"
        whole = compiles and not derivative.compile_function_only
        function = self.function(index, Context(whole, differentiated=True), force_compile=compiles and not whole)

        values, outputs = self._values[index], self._functions[index]["outputs"]
        inputs = [replace(value, code=f"x{at}") for at, value in enumerate(self._parameters(index))]
        moving = [inputs[at] for at in task.moving_inputs]
        directions = [replace(inputs[at], code=f"direction{at}") for at in task.moving_inputs]
        cotangents = [replace(values[outputs[at]], code=f"cotangent{at}") for at in task.differentiated_outputs]
        body = [
            f"def function({joined(moving)}):",
            f"    outputs = {function}({joined(inputs)})",
            f"    return {tuple_of(f'outputs[{at}]' for at in task.differentiated_outputs)}",
            f"x, v, w = {tuple_of(moving)}, {tuple_of(directions)}, {tuple_of(cotangents)}",
            *derivative.body,
        ]
        return self._define("derivative", inputs + directions + cotangents, body, whole)

    def _gradient(self, index: int, wrt: list[int], context: Context) -> str:
        self._require_autodiff()
        compiles = self._starts_compiling(index, context)
        context = replace(context, compiled=context.compiled or compiles)
        function = self.function(index, replace(context, differentiated=True))
        parameters = self._parameters(index)
        result = self._values[index][self._functions[index]["outputs"][0]]
        body = self._dialect.value_and_grad(function, parameters, wrt, replace(context, result_dtype=result.dtype))
        return self._define("value_and_grad", parameters, body, compiles)

    def _whole_loop(self, index: int, count: int, context: Context) -> str:
        """A call in each turn would add a twentieth to a body of a few tiny ops."""
        parameters, (*statements, ending) = self._parameters(index), self._body(index, context)
        carried = tuple_of(parameters[: len(self._functions[index]["outputs"])])
        turn = [*statements, f"{carried} = {ending.removeprefix('return ')}"]
        body = [f"for _ in range({count:d}):", *(f"    {line}" for line in turn), f"return {carried}"]
        return self._define("loop", parameters, body, compiles=False)

    def _require_autodiff(self) -> None:
        if self._task.mode == "plain":
            raise UnsupportedError("plain mode has no automatic differentiation")

    def _starts_compiling(self, index: int, context: Context) -> bool:
        return self._task.mode == "compiled" and not context.compiled and bool(self._functions[index]["compiled"])

    def _define(self, stem: str, parameters: list[Value], body: list[str], compiles: bool) -> str:
        decorator = ""
        if compiles:
            # The types keep one definition from serving many shapes, which would run into a limit on recompilation.
            types = joined(f"{parameter.dtype}{list(parameter.shape)}" for parameter in parameters)
            decorator = f"{self._dialect.compile_decorator}  # {types}\n"
        rest = f"({joined(parameters)}):\n{_indented(body)}"
        return self._definitions.setdefault((decorator, rest), f"{stem}{len(self._definitions)}")

    def _parameters(self, index: int) -> list[Value]:
        return self._values[index][: self._functions[index]["parameters"]]

    def _body(self, index: int, context: Context) -> list[str]:
        function, values = self._functions[index], self._values[index]
        if self._task.calls_kernel and self._task.kernel_node is None:
            return [f"return kernel({joined(self._parameters(index))})"]
        nodes = function["nodes"]
        kernel_node = self._task.kernel_node if index == len(self._functions) - 1 else None
        numbers = _number_uses(function, values, self._dialect)
        numbers = {(at, k): code for (at, k), code in numbers.items() if at != kernel_node}
        tensors = {i for at, node in enumerate(nodes) for k, i in enumerate(node["in"]) if (at, k) not in numbers}
        unbuilt = {nodes[at]["in"][k] for at, k in numbers} - tensors - set(function["outputs"])
        dying = _last_uses(function) if len(nodes) > SHORT_FUNCTION_NODES else {}
        lines = []
        for at, node in enumerate(nodes):
            attrs = {name: decode(attribute) for name, attribute in node.get("attrs", {}).items()}
            operands = [replace(values[i], code=numbers.get((at, k), values[i].code)) for k, i in enumerate(node["in"])]
            results = [values[i] for i in node["out"]]
            call = Call(node["op"], operands, results, attrs, self._task.timed, "f" in self._task.nesting)
            if at == kernel_node:
                lines += self._kernel_statements(call, context)
            elif node["out"][0] not in unbuilt:
                lines += self._statements(call, context)
            dead = call.temporaries + [values[i].code for i in dying.get(at, []) if i not in unbuilt]
            if dead and at < len(nodes) - 1:
                lines.append(f"del {joined(dead)}")
        return [*lines, f"return {tuple_of(values[i] for i in function['outputs'])}"]

    def _kernel_statements(self, call: Call, context: Context) -> list[str]:
        lines = [f"{tuple_of(call.results)} = kernel({joined(call.operands)})"]
        # A compiler chooses the layouts within what it compiles.
        for result, layout in zip(call.results, () if context.compiled else self._task.kernel_layouts, strict=False):
            lines += self._dialect.viewed_cotangent(result, layout) if layout else []
        return lines

    def _statements(self, call: Call, context: Context) -> list[str]:
        operands, results = call.operands, call.results
        match call.op:
            case "constant":
                return [f"{call.result} = {self._constant(call)}"]
            case "call":
                return [f"{tuple_of(results)} = {self.function(call.attrs['function'], context)}({joined(operands)})"]
            case "loop" if self._task.mode != "compiled":
                function = self._whole_loop(call.attrs["function"], call.attrs["count"], context)
                return [f"{tuple_of(results)} = {function}({joined(operands)})"]
            case "loop":
                function = self.function(call.attrs["function"], context)
                initial, fixed = operands[: len(results)], operands[len(results) :]
                loop = self._dialect.loop(function, call.attrs["count"], results, fixed, context)
                return [f"{tuple_of(results)} = {tuple_of(initial)}", *loop]
            case "value_and_grad":
                function = self._gradient(call.attrs["function"], list(call.attrs["wrt"]), context)
                return [f"{tuple_of(results)} = {function}({joined(operands)})"]
        if call.op not in self._dialect.ops:
            raise UnsupportedError(f"{self._dialect.name} has no {call.op}")
        expression = call.write(self._dialect.ops[call.op])
        return [*call.statements, f"{joined(results)} = {expression}"]

    def _constant(self, call: Call) -> str:
        code = self._dialect.tensor(call.result, f"[{joined(_elements(call.attrs))}]")
        return self._constants.setdefault(code, f"c{len(self._constants)}")
