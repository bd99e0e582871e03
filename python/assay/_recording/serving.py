"""Turns what goes wrong in a user's function into the replies and messages that assay shows."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._core import TraceError
from .._data import Json
from .._workers import memory
from .agreement import DisagreementError
from .places import place_of
from .reference import Reference
from .session import UnrecordableError


class FileError(Exception):
    """The whole message about a fault in the user's file."""


class MissingLibraryError(FileError):
    """The file imports a library that assay has an environment for, and that this Python lacks."""

    def __init__(self, message: str, library: str) -> None:
        super().__init__(message)
        self.library = library


@contextmanager
def blaming(fallback: str) -> Iterator[None]:
    """Turns any exception into a message about the user's innermost line, or else about `fallback`."""
    try:
        yield
    except FileError:
        raise
    except SyntaxError as error:
        place = f"{error.filename}:{error.lineno}" if error.filename and error.lineno else fallback
        raise FileError(f"{place}: {type(error).__name__}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        place = fallback if isinstance(error, UnrecordableError | DisagreementError) else place_of(error, fallback)
        message = f"{place}: {error}" if isinstance(error, TraceError) else f"{place}: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and error.name in ("torch", "jax"):
            raise MissingLibraryError(message, error.name) from error
        raise FileError(message) from error


def _failure(error: FileError) -> Json:
    if isinstance(error, MissingLibraryError):
        return {"error": str(error), "missing": error.library}
    return {"difference" if isinstance(error.__cause__, DisagreementError) else "error": str(error)}


def greeting_of(
    load: Callable[[], Reference], shared: memory.SharedMemory, place: str
) -> tuple[Reference | None, Json]:
    try:
        with blaming(place), warnings.catch_warnings(action="ignore"):
            reference = load()
            return reference, reference.greeting(shared)
    except FileError as error:
        return None, _failure(error)


def reply_to(reference: Reference, request: str | bytes, shared: memory.SharedMemory, place: str) -> Json:
    try:
        with blaming(place), warnings.catch_warnings(action="ignore"):
            return reference.reply(json.loads(request), shared)
    except FileError as error:
        return _failure(error)
