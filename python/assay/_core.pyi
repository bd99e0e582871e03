from collections.abc import Callable, Sequence
from typing import TypeAlias

class TraceError(ValueError):
    """A step that no program can hold."""

class Op:
    @property
    def name(self) -> str: ...
    @property
    def fewest_operands(self) -> int: ...
    @property
    def auxiliary(self) -> list[int]:
        """The positions of masks and indices."""

    @property
    def attributes(self) -> list[str]: ...
    def takes(self, dtype: str, /) -> bool: ...
    @property
    def takes_any_number(self) -> bool: ...
    @property
    def has_one_list_attribute(self) -> bool: ...

def op_names() -> list[str]:
    """Aliases included."""

def op_named(name: str, /) -> Op: ...

class Program:
    def __init__(self, original: Program = ..., /) -> None: ...
    def wire_text(self, known_ops: Sequence[str], /) -> str:
        """As a worker gets it, with simpler ops in place of those that are not known."""

    def case_text(
        self, name: str, inputs: Sequence[str], outputs: Sequence[str], checks: Sequence[str] | None, /
    ) -> str:
        """A case file whose inputs have a type and nothing else."""

class Builder:
    def __init__(self, program: Program, parameters: Sequence[tuple[str, Sequence[int]]], /) -> None: ...
    def add(self, op: str, operands: Sequence[int], attrs: str, /) -> list[int]:
        """A step as in a case file, with `attrs` as JSON."""

    def type(self, value: int, /) -> tuple[str, list[int]]: ...
    def finish(self, outputs: Sequence[int], /) -> int: ...

# A dtype, a shape, and the bytes of the elements.
HeldTensor: TypeAlias = tuple[str, Sequence[int], bytes]

def grade(
    case: str,
    inputs: Sequence[HeldTensor],
    cotangents: Sequence[HeldTensor | None],
    got: Sequence[HeldTensor],
    strict: bool,
    /,
) -> str:
    """The verdict on the value, or given cotangents on the VJP, as JSON with `text`, `fails` and `is_decided` too."""

def reuse_of_results(time: Callable[[float, int], float | None]) -> str:
    """Why a kernel that looks its result up gets no ratio, or nothing. `time` is described in src/bench/reuse.h."""

def time_ratio(
    subject: Sequence[Sequence[float]], baseline: Sequence[Sequence[float]], /
) -> tuple[float, float, float, str]:
    """From paired times by block and round: the ratio, the ends of its 95% interval, and the verdict."""

def promote(a: str, b: str, /) -> str: ...
def unknown_name(kind: str, name: str, known: Sequence[str], /) -> str:
    """A message that suggests the nearest name."""
