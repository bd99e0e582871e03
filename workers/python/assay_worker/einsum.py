"""Table entries for einsum. Both contract in the order that the program states."""

import string
from collections.abc import Sequence

from .program import joined, literal
from .table import Call, Entry

Labels = Sequence[int]


def subscripts(inputs: Sequence[Labels], output: Labels) -> str | None:
    """The quoted equation in fresh letters, or None if there are too few letters."""
    labels = dict.fromkeys(label for term in inputs for label in term)
    if len(labels) > len(string.ascii_letters):
        return None
    letters = dict(zip(labels, string.ascii_letters, strict=False))
    *terms, result = ("".join(letters[label] for label in term) for term in (*inputs, output))
    return literal(f"{','.join(terms)}->{result}")


def _require_distinct_output(call: Call) -> None:
    call.require(len(set(call.attrs["output"])) == len(call.attrs["output"]), "that repeats a label of the output")


def pair_by_pair(function: str, options: str = "") -> Entry:
    """One call for each pair, so that the limit on labels applies to a step and not to the whole."""

    def write(call: Call) -> str:
        _require_distinct_output(call)

        def contract(terms: Sequence[tuple[str, Labels]], output: Labels) -> str:
            equation = subscripts([labels for _, labels in terms], output)
            call.require(equation is not None, f"with over {len(string.ascii_letters)} labels in one step")
            return f"{function}({equation}, {joined(name for name, _ in terms)}{options})"

        pending = [(operand.code, labels) for operand, labels in zip(call.operands, call.attrs["inputs"], strict=True)]
        for step, (pair, labels) in enumerate(zip(call.attrs["path"][:-1], call.attrs["steps"], strict=False)):
            terms = [pending[position] for position in pair]
            pending = [term for position, term in enumerate(pending) if position not in pair]
            pending.append((f"t{step}", labels))
            call.statements.append(f"t{step} = {contract(terms, labels)}")
            call.temporaries.append(f"t{step}")
            for name, _ in terms:
                if name in call.temporaries:
                    call.temporaries.remove(name)
                    call.statements.append(f"del {name}")
        if call.attrs["path"]:
            pending = [pending[position] for position in call.attrs["path"][-1]]
        return contract(pending, call.attrs["output"])

    return write


def whole_path(function: str) -> Entry:
    """One call that is given the path, for a library that lays out the intermediates itself."""

    def write(call: Call) -> str:
        _require_distinct_output(call)
        inputs, output, path = call.attrs["inputs"], call.attrs["output"], call.attrs["path"]
        options = f", optimize=[{joined(map(literal, path))}]" if len(path) > 1 else ""
        if equation := subscripts(inputs, output):
            return f"{function}({equation}, {joined(call.operands)}{options})"
        terms = (f"{operand}, {literal(labels)}" for operand, labels in zip(call.operands, inputs, strict=True))
        return f"{function}({joined(terms)}, {literal(output)}{options})"

    return write
