"""What the server needs from a library once it is imported."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from .dialect import Dialect
from .memory import HostTensor

Outputs = Sequence[Any]


class Runtime(ABC):
    """A built-in one that is made with no threads is a guest in the user's process, and leaves its settings alone."""

    dialect: Dialect
    version: str
    commit: str | None
    blas: str
    setup: dict[str, str]
    device = "cpu"
    # What the library documents about its ops, as the protocol's `declarations`.
    declarations: tuple[dict[str, str], ...] = ()
    # The library's functions that call a user's derivative rule while the forward pass runs.
    rule_callers: tuple[str, ...] = ()

    def use_card(self, tf32: bool) -> None:
        """From now on, tensors lie on the GPU. Ends the process with a message where they cannot."""
        raise SystemExit(f"{self.dialect.name} runs on the CPU alone")

    @abstractmethod
    def from_host(self, tensor: HostTensor) -> Any:
        """The library's own tensor, ready for use."""

    @abstractmethod
    def to_host(self, tensor: Any) -> HostTensor: ...

    @abstractmethod
    def forcing(self, call: Callable[[], Outputs]) -> Callable[[], Outputs]:
        """Runs the call once, and returns one that leaves no lazy view or pending work, as cheaply as it can."""

    @abstractmethod
    def status_of(self, error: Exception) -> str:
        """Whether the library's exception means `unsupported`, `refused` or `error`."""

    def release_memory(self) -> None:  # noqa: B027 - only a library that hoards a card's memory overrides it
        """Hands what a finished program used back to the card, which the other subjects share."""

    def poison_fresh_memory(self) -> None:  # noqa: B027 - a library without uninitialised arrays has none
        """From now on, the library's `empty` arrays have all bits set."""

    def is_cut_off(self, inputs: Sequence[Any], outputs: Outputs) -> bool:
        """Whether the library is recording the inputs, and would silently take the outputs for constants."""
        return False

    def tracked_call(self, function: Callable[..., Outputs], inputs: Sequence[Any]) -> Outputs:
        """The function's value as the forward pass of a gradient computes it. Empty for a library that has none."""
        return ()

    def frozen(self, tensor: Any) -> Any:
        """The same values, which need no gradient."""
        return tensor

    def entered(self, mode: str) -> AbstractContextManager[object]:
        """The context in which a mode's tensors are made and its programs run."""
        return nullcontext()

    def as_at_home(self, dtypes: Iterable[str]) -> AbstractContextManager[object]:
        """The context in which a user's code for inputs of these dtypes has the defaults that it was written for."""
        return nullcontext()

    def should_forget(self) -> bool:
        """Whether compiled code has piled up so far that `forget` must run."""
        return False

    def forget(self) -> None:  # noqa: B027 - only a library that hoards compiled code overrides it
        """Drops the library's compiled code."""


class Poison:
    """Fills fresh arrays, except while a kernel is timed."""

    is_on = True
    _originals: ClassVar[list[tuple[object, str, Any]]] = []

    @classmethod
    def install(cls, owner: object, name: str, fill: Callable[[Any], object]) -> None:
        """Replaces a function of `owner` by one that hands each result to `fill` first."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*positional: Any, **keywords: Any) -> Any:
            result = original(*positional, **keywords)
            if cls.is_on:
                fill(result)
            return result

        setattr(owner, name, replacement)
        cls._originals.append((owner, name, original))

    @classmethod
    def uninstall(cls) -> None:
        while cls._originals:
            setattr(*cls._originals.pop())
