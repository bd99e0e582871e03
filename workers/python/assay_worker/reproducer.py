"""A script that repeats one query, inputs included, without assay."""

from .dialect import Dialect
from .lowering import Task, lower
from .memory import HostTensor
from .program import Json, Value, joined, literal


def reproducer(program: Json, task: Task, dialect: Dialect, arguments: list[HostTensor]) -> str:
    source = lower(program, task, dialect)
    names = [f"x{at}" for at in range(program["functions"][-1]["parameters"])]
    names += [f"direction{at}" for at in task.moving_inputs]
    names += [f"cotangent{at}" for at in task.differentiated_outputs]
    lines = [source.text, ""]
    for name, tensor in zip(names, arguments, strict=True):
        value = Value.declared(name, {"dtype": tensor.dtype, "shape": tensor.array.shape})
        elements = f"[{joined(map(literal, tensor.elements()))}]"
        lines.append(f"{name} = {dialect.tensor(value, elements)}")
    call = f"results = {source.entry}({joined(names)})"
    lines += [dialect.plain_statement, f"    {call}"] if task.mode == "plain" else [call]
    return "\n".join([*lines, "for result in results:", "    print(result.tolist())", ""])
