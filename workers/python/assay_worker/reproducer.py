"""A script that repeats one query, inputs included, without assay."""

from .dialect import Dialect
from .lowering import Task, lower
from .memory import HostTensor
from .program import Json, Value, joined, literal


def _built(tensor: HostTensor, dialect: Dialect) -> str:
    value = Value.declared("", {"dtype": tensor.dtype, "shape": tensor.array.shape})
    return dialect.tensor(value, f"[{joined(map(literal, tensor.elements()))}]")


def _assertion_lines(assertions: list[Json], dialect: Dialect) -> list[str]:
    shapes = {each["result"]: tuple(each["shape"]) for each in assertions}
    lines = [f"got = [{dialect.listed.format('result')} for result in results]"]
    lines += [f"assert tuple(results[{at}].shape) == {shape}" for at, shape in shapes.items()]
    for each in assertions:
        index, (real, imaginary) = each["index"], each["right"]
        element, mirror = (
            "".join(f"[{at}]" for at in (each["result"], *place)) for place in (index, index[:-2] + index[:-3:-1])
        )
        got = f"(got{element} + got{mirror}.conjugate()) / 2" if each["hermitian"] else f"got{element}"
        right = complex(real, imaginary) if imaginary else real
        lines.append(f"assert abs({got} - {right!r}) <= {each['tolerance']:.2e}, {got}")
    return lines


def _requirement_lines(each: Json, dialect: Dialect, arguments: list[tuple[HostTensor, Json]]) -> list[str]:
    at = each["position"]
    if each["kind"] == "dtype":
        return [f"assert str(results[{at}].dtype).split('.')[-1] == {literal(each['dtype'])}, results[{at}].dtype"]
    if each["kind"] == "input_kept":
        now, before = dialect.listed.format(f"x{at}"), dialect.listed.format("before")
        return [
            f"before = {_built(arguments[at][0], dialect)}",
            f"assert repr({now}) == repr({before}), 'x{at} changed'",
        ]
    element = dialect.listed.format(f"results[{at}]") + "".join(f"[{place}]" for place in each["index"])
    return [f"element = {element}", "assert element != element, f'{element} is not NaN'"]


def reproducer(
    request: Json, task: Task, dialect: Dialect, arguments: list[tuple[HostTensor, Json]], preamble: str = ""
) -> str:
    """Each argument comes with its description. `preamble` defines what the program's source leaves open."""
    source = lower(request["program"], task, dialect)
    if request.get("definition"):
        return f"{source.text}\nprogram = {source.entry}\n"
    names = [f"x{at}" for at in range(len(request["inputs"]))]
    changed = names.copy() if request.get("after_change") else []
    names += [f"direction{at}" for at in task.moving_inputs]
    names += [f"cotangent{at}" for at in task.differentiated_outputs]
    call = f"{source.entry}({joined(names)})"
    lines, overwriting = [source.text, preamble], []
    for name, (tensor, description) in zip(names, arguments, strict=True):
        lines.append(f"{name} = {_built(tensor.with_other_values() if name in changed else tensor, dialect)}")
        if "layout" in description:
            lines.append(f"{name} = ({dialect.view(description)})({name})")
        if name in changed:
            overwriting.append(f"{name}[...] = {_built(tensor, dialect)}")
    calls = [call, *overwriting, f"results = {call}"] if changed else [f"results = {call}"]
    lines += [dialect.plain_statement, *(f"    {each}" for each in calls)] if task.mode == "plain" else calls
    lines += ["for result in results:", f"    print({dialect.listed.format('result')})"]
    lines += _assertion_lines(request["assertions"], dialect) if "assertions" in request else []
    for each in request.get("requirements", []):
        lines += _requirement_lines(each, dialect, arguments)
    return "\n".join([*lines, ""])
