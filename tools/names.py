"""The rule on names: only `ops` compares an op's name, and only `subject` a library's. Format adapters are exempt."""

import functools
import json
import os
import re
import subprocess
import tomllib
from collections.abc import Collection
from pathlib import Path

from passes import ROOT

# Each reads or writes a format of others, in which these names have a meaning.
FORMAT_ADAPTERS = {
    "src/cli/oracle_jax.cc",
    "src/explain/holders.cc",
    "src/oracle/call.cc",
    "src/oracle/jax_reference.cc",
    "src/oracle/observables.cc",
    "src/oracle/op_names.cc",
    "src/oracle/translation.cc",
    "src/program/saved_tensor.cc",
    "src/report/upstream_benchmark.cc",
}

COMMENT_OR_TEXT = re.compile(r'//[^\n]*|("(?:\\.|[^"\\\n])*")')
WORD = r'"([\w+-]+)"'
COMPARISONS = [
    rf"[=!]=\s*{WORD}",
    rf"{WORD}\s*[=!]=",
    rf"\.(?:starts_with|ends_with|compare|contains|count|find)\({WORD}",
    rf"::(?:count|find|contains)\([^;\"]*?(?:,|\{{)\s*{WORD}",
    rf"[=!]=\s*&?(?:op_named|find_op)\({WORD}",
]
# A named list that begins with a word, and what follows in it.
LIST = re.compile(r'(\w+)\s*=?\s*(?:std::to_array\()?\{(\s*\{?"[^;]*)\}\)?;')


@functools.cache
def op_names() -> frozenset[str]:
    assay = Path(os.environ["ASSAY_BUILD"], "assay")
    ops = json.loads(subprocess.run([assay, "ops", "--json"], capture_output=True, check=True).stdout)["ops"]
    return frozenset(name for op in ops for name in [op["name"], *op["aliases"]])


def library_names() -> frozenset[str]:
    return frozenset(tomllib.loads((ROOT / "workers" / "subjects.toml").read_text())["libraries"])


def compared_words(text: str) -> list[tuple[int, str]]:
    """The line and the word, for each that is compared with something or stands in a list that is searched."""
    code = COMMENT_OR_TEXT.sub(lambda match: match[1] or "", text)
    found = [(match.start(1), match[1]) for pattern in COMPARISONS for match in re.finditer(pattern, code)]
    for match in LIST.finditer(code):
        if re.search(rf"(count|find|contains)\({match[1]}\b|\b{match[1]}\.(count|find|contains)\(", code):
            found += [(match.start(2), word) for word in re.findall(WORD, match[2])]
    return sorted((code.count("\n", 0, position) + 1, word) for position, word in found)


def violations(path: Path, text: str, ops: Collection[str], libraries: Collection[str]) -> list[str]:
    """What is wrong with a C++ file, whose path starts with src/."""
    if path.stem.endswith("_test") or path.as_posix() in FORMAT_ADAPTERS:
        return []
    found = []
    for line, word in compared_words(text):
        if word in ops and path.parts[1] != "ops":
            found.append(f"{path}:{line}: compares the op name '{word}'; put that fact in the op's entry")
        if word.rstrip("+-") in libraries and path.parts[1] != "subject":
            found.append(f"{path}:{line}: compares the library name '{word}'; let the subject declare that fact")
    return found
