"""Remembers which slow checks have passed, by what they read and not by where the checkout is."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def dev_cache() -> Path:
    """The folder in which ./dev keeps its environments and builds."""
    return Path(os.environ["ASSAY_BUILD"]).parent


def jobs() -> int:
    return int(os.environ.get("ASSAY_JOBS", len(os.sched_getaffinity(0))))


def mark_of(settings: str, files: Iterable[Path]) -> Path:
    """A file that exists only if the check has passed with these settings on these contents."""
    digest = hashlib.sha256(settings.replace(os.environ["ASSAY_BUILD"], "").replace(str(ROOT), "").encode())
    for file in sorted(files):
        digest.update(f"{file}\0{hashlib.sha256((ROOT / file).read_bytes()).hexdigest()}".encode())
    folder = dev_cache() / "lint-passes"
    folder.mkdir(exist_ok=True)
    return folder / digest.hexdigest()
