"""What an op table is made of.

An entry is a template or a function, and yields the expression that computes the op. In a template, {0}, {1}, ... are
the operands and {operands} is all of them; {dim} is the attribute of that name; {result_dtype} and {result_shape}
describe the first result.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from .program import UnsupportedError, Value, joined, literal

OPS_ALONG_AN_AXIS = (
    *("cumsum", "cumprod", "logcumsumexp", "softmax", "log_softmax", "vecdot"),
    *("gather", "index_select", "transpose", "flip", "squeeze"),
)


@dataclass(frozen=True)
class Call:
    """One node of a program."""

    op: str
    operands: list[Value]
    results: list[Value]
    attrs: dict[str, Any]
    timed: bool
    # Whether it is differentiated in forward mode.
    has_tangents: bool
    # An entry that needs more than one expression adds statements to run first, and names what they leave behind.
    statements: list[str] = field(default_factory=list)
    temporaries: list[str] = field(default_factory=list)

    @property
    def result(self) -> Value:
        return self.results[0]

    def on(self, *operands: Value) -> "Call":
        return replace(self, operands=list(operands))

    def having(self, **attrs: Any) -> "Call":
        return replace(self, attrs=self.attrs | attrs)

    def write(self, entry: "Entry") -> str:
        if not isinstance(entry, str):
            return entry(self)
        fields = {name: literal(attribute) for name, attribute in self.attrs.items()}
        fields["operands"] = joined(self.operands)
        fields["result_dtype"] = literal(self.result.dtype)
        fields["result_shape"] = literal(self.result.shape)
        return entry.format(*self.operands, **fields)

    def require(self, condition: bool, lacking: str) -> None:
        if not condition:
            raise UnsupportedError(f"no {self.op} {lacking}")


Entry = str | Callable[[Call], str]
Table = dict[str, Entry]


def same_names(module: str, ops: str, arguments: str = "{operands}") -> Table:
    """Entries for the ops, separated by spaces, that the module has under their own names."""
    return {op: f"{module}.{op}({arguments})" for op in ops.split()}


def with_keywords(function: str, operands: str = "{operands}") -> Entry:
    """An entry for a function that takes each attribute under its own name."""
    return lambda call: call.write(f"{function}({joined([operands, *(f'{name}={{{name}}}' for name in call.attrs)])})")


def keyword_names(module: str, ops: str, operands: str = "{operands}") -> Table:
    return {op: with_keywords(f"{module}.{op}", operands) for op in ops.split()}


def tensordot(module: str) -> Entry:
    def write(call: Call) -> str:
        axes = "{dims}" if call.attrs["dims_self"] is None else "({dims_self}, {dims_other})"
        return call.write(module + ".tensordot({0}, {1}, " + axes + ")")

    return write


def per_axis(attribute: int | tuple[int, ...], count: int) -> tuple[int, ...]:
    values = attribute if isinstance(attribute, tuple) else (attribute,)
    return values * count if len(values) == 1 else values


def only(entry: Entry, otherwise: Entry | None = None, **fixed: object) -> Entry:
    """An entry that holds for these attribute values alone."""

    def write(call: Call) -> str:
        others = [f"{name}={call.attrs[name]!r}" for name in fixed if call.attrs[name] != fixed[name]]
        if others and otherwise is not None:
            return call.write(otherwise)
        call.require(not others, f"with {joined(others)}")
        return call.write(entry)

    return write


def by_operand_count(entries: dict[int, Entry]) -> Entry:
    def write(call: Call) -> str:
        call.require(len(call.operands) in entries, f"with {len(call.operands)} operands")
        return call.write(entries[len(call.operands)])

    return write


def scalars_as_vectors(entry: Entry) -> Entry:
    """For a function that rejects rank 0, where PyTorch sees an axis of length 1."""

    def write(call: Call) -> str:
        if all(operand.rank > 0 for operand in call.operands):
            return call.write(entry)
        vectors = [operand.reshaped(operand.shape or (1,)) for operand in call.operands]
        return f"{call.on(*vectors).write(entry)}.reshape({literal(call.result.shape)})"

    return write


def broadcast_first(function: str, entry: Entry, core_rank: int = 0) -> Entry:
    """For a function that does not broadcast all but the last `core_rank` axes. `function` is a broadcast_to."""

    def write(call: Call) -> str:
        batches = [operand.shape[: operand.rank - core_rank] for operand in call.operands]
        rank = max(map(len, batches))
        columns = zip(*((1,) * (rank - len(batch)) + batch for batch in batches), strict=True)
        common = tuple(0 if 0 in sizes else max(sizes) for sizes in columns)
        operands = []
        for operand, batch in zip(call.operands, batches, strict=True):
            shape = common + operand.shape[len(batch) :]
            code = operand.code if batch == common else f"{function}({operand}, {literal(shape)})"
            operands.append(Value(code, operand.dtype, shape))
        return call.on(*operands).write(entry)

    return write


def as_matrices(b: Value, a: Value) -> Value:
    """A right-hand side of rank one less than `a` can pass for a batch of vectors. A leading axis prevents that."""
    return b.reshaped((1, *b.shape)) if b.rank == a.rank - 1 else b


def require_an_axis(call: Call) -> None:
    """PyTorch lets these ops run along axis 0 of a tensor of rank 0, and other libraries need not."""
    if call.op in OPS_ALONG_AN_AXIS:
        call.require(call.operands[0].rank > 0, "along an axis of a tensor of rank 0")


def sliced(call: Call) -> str:
    return call.write("{0}[" + ":, " * call.attrs["dim"] + "{start}:{end}:{step}]")
