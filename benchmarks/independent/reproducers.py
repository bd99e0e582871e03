"""Runs the programs that come with findings, which need only the library, and reads what they print."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .numbers import UncheckedError

# As long as a hunt waits before it calls a library hung.
HANG_SECONDS = 180
TOOLS = Path(__file__).parents[2] / "tools"
# What a script raises when the fault is its own.
BROKEN_SCRIPT = ("SyntaxError", "IndentationError", "NameError", "ModuleNotFoundError", "ImportError")
RUST_COMPLEX = re.compile(r"Complex \{ re: (\S+), im: (\S+) \}")
SPECIAL_WORDS = {"true": "1", "false": "0", "True": "1", "False": "0", "NaN": "nan"}


@dataclass(frozen=True)
class Outcome:
    # The elements of each printed tensor in row-major order, or None for a derivative that is absent, and so zero.
    tensors: list[list[Any] | None]
    # How the program failed, if it did.
    error: str = ""
    # By a signal or a hang, which leave no message.
    is_fatal: bool = False


def elements(line: str) -> list[Any] | None:
    if line.endswith("is zero"):
        return None
    line = RUST_COMPLEX.sub(lambda found: f"({found[1]}{'' if found[2][0] == '-' else '+'}{found[2]}j)", line)
    words = [SPECIAL_WORDS.get(word, word) for word in re.findall(r"[^\[\], ]+", line)]
    return [complex(word) if "j" in word else float(word) for word in words]


def run(command: list[str]) -> Outcome:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return Outcome([], f"no answer in {HANG_SECONDS} s", is_fatal=True)
    if done.returncode < 0:
        return Outcome([], f"killed by signal {-done.returncode}", is_fatal=True)
    if done.returncode == 0:
        # A library may print complaints of its own, as MKL does.
        lines = [line for line in done.stdout.splitlines() if re.match(r"[\[(\d-]|nan|inf|True|False|.*is zero$", line)]
        return Outcome([elements(line) for line in lines])
    complaints = re.findall(r"^(?:[\w.]*(?:Error|Exception)\b|thread .* panicked .*\n).*", done.stderr, re.MULTILINE)
    error = (complaints or done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
    if error.startswith(BROKEN_SCRIPT):
        raise UncheckedError(f"the reproducer is broken: {error}")
    return Outcome([], " ".join(error.split()))


def interpreter(library: str, version: str) -> str:
    cache = Path(os.environ["ASSAY_BUILD"]).parents[1]
    for found in sorted(cache.glob(f"environments/{library}-*/conda-meta/*{library}-{version}-*.json")):
        return str(found.parents[1] / "bin" / "python")
    raise UncheckedError(f"{library} {version} is not installed: run `assay doctor {library}@{version}`")


class Reproducers:
    """Each runs in a fresh process. Those in Rust share one binary, since linking takes seconds."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.in_rust = [path for path in paths if path.suffix == ".rs"]
        self.folder = tempfile.TemporaryDirectory()
        self.binary: Path | None = None

    def built(self) -> Path:
        sys.path.append(str(TOOLS))
        from beside_tenferro import build

        paths = [json.dumps(str(path.resolve()), ensure_ascii=False) for path in self.in_rust]
        modules = "".join(f"#[path = {path}] mod script{at};\n" for at, path in enumerate(paths))
        mains = ", ".join(f"script{at}::main" for at in range(len(paths)))
        source = (
            f"{modules}fn main() -> Result<(), Box<dyn std::error::Error>> {{\n"
            f"    [{mains}][std::env::args().nth(1).unwrap().parse::<usize>()?]()\n}}\n"
        )
        return build(source, Path(self.folder.name), optimised=False)

    def outcome(self, path: Path, library: str, version: str) -> Outcome:
        if path not in self.in_rust:
            return run([interpreter(library, version), "-I", str(path)])
        self.binary = self.binary or self.built()
        return run([str(self.binary), str(self.in_rust.index(path))])
