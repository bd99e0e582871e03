"""Finds the user's own line among the frames of assay and of libraries."""

import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

from .._workers import kernel

# Frames of assay, of its workers and of Python itself.
NOT_THE_USERS = (
    str(Path(__file__).parent.parent) + os.sep,
    os.path.dirname(kernel.__file__) + os.sep,
    os.path.join(sys.base_prefix, "lib", ""),
    "<frozen",
    "<string>",
    "<eager",
)


def is_the_users(file: str) -> bool:
    return not file.startswith(NOT_THE_USERS) and "site-packages" not in Path(file).parts


def innermost_place(frames: Iterable[tuple[str, int | None]], fallback: str) -> str:
    """The frames run from the outside in."""
    own = [f"{file}:{line}" for file, line in frames if is_the_users(file)]
    return own[-1] if own else fallback


def current_place() -> str:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None)]
    return innermost_place(frames[::-1], "a library's own code")


def place_of(error: BaseException, fallback: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    return innermost_place(((frame.f_code.co_filename, line) for frame, line in frames), fallback)
