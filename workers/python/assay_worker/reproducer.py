"""A script that repeats one query, inputs included, without assay."""

from .dialect import Dialect
from .lowering import Task, lower
from .memory import HostTensor
from .program import Json, Value, joined, literal


def reproducer(
    program: Json, task: Task, dialect: Dialect, arguments: list[tuple[HostTensor, str | None]], preamble: str = ""
) -> str:
    """Each argument comes with its layout. `preamble` defines what the program's source leaves open."""
    source = lower(program, task, dialect)
    names = [f"x{at}" for at in range(program["functions"][-1]["parameters"])]
    names += [f"direction{at}" for at in task.moving_inputs]
    names += [f"cotangent{at}" for at in task.differentiated_outputs]
    lines = [source.text, preamble]
    for name, (tensor, layout) in zip(names, arguments, strict=True):
        value = Value.declared(name, {"dtype": tensor.dtype, "shape": tensor.array.shape})
        elements = f"[{joined(map(literal, tensor.elements()))}]"
        lines.append(f"{name} = {dialect.tensor(value, elements)}")
        if layout:
            lines.append(f"{name} = (lambda x: {dialect.views[layout]})({name})")
    call = f"results = {source.entry}({joined(names)})"
    lines += [dialect.plain_statement, f"    {call}"] if task.mode == "plain" else [call]
    return "\n".join([*lines, "for result in results:", "    print(result.tolist())", ""])
