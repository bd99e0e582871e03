from collections.abc import Sequence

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
    @property
    def takes_any_number(self) -> bool: ...
    @property
    def has_one_list_attribute(self) -> bool: ...

def op_names() -> list[str]:
    """Aliases included."""

def op_named(name: str, /) -> Op: ...

class Program:
    def __init__(self) -> None: ...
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

def promote(a: str, b: str, /) -> str: ...
def unknown_name(kind: str, name: str, known: Sequence[str], /) -> str:
    """A message that suggests the nearest name."""
