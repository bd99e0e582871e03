"""clang-tidy, on the translation units that have not passed as they now are."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environments import conda_environment
from passes import ROOT, jobs, mark_of
from rooms import INCLUDE

# That of clang-tools in environment.yml.
CLANG_VERSION = "22"


def project_files_of(unit: Path) -> set[Path]:
    """The unit, and each header of the project that it includes, directly or not."""
    found = {unit}
    pending = [unit]
    while pending:
        file = pending.pop()
        for _, name in INCLUDE.findall((ROOT / file).read_text()):
            for header in (file.parent / name, Path("src") / name):
                if header not in found and (ROOT / header).is_file():
                    found.add(header)
                    pending.append(header)
    return found


def resource_directory() -> Path:
    """Clang's own headers, which the package of clang-tidy lacks. GCC's intrinsics do not parse in their place."""
    return conda_environment("clang", [f"clang-{CLANG_VERSION}"]) / "lib" / "clang" / CLANG_VERSION


def compile_commands() -> list[dict[str, str]]:
    """The build's, less GCC's options for coverage. They are also written to where clang-tidy reads them."""
    build = Path(os.environ["ASSAY_BUILD"])
    text = re.sub(r" (--coverage|-f(no-)?profile-\S+)", "", (build / "compile_commands.json").read_text())
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy" / "compile_commands.json").write_text(text)
    return list(json.loads(text))


def tidy_unit(unit: Path, command: str) -> bool:
    # The command names the compiler's environment, whose folder changes with environment.yml.
    mark = mark_of(command, project_files_of(unit) | {Path(".clang-tidy")})
    if mark.exists():
        return True
    options = [
        "--quiet",
        "-p",
        f"{os.environ['ASSAY_BUILD']}/tidy",
        f"--extra-arg=-resource-dir={resource_directory()}",
    ]
    result = subprocess.run(["clang-tidy", *options, unit], cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    mark.touch()
    return True


def tidy(files: list[Path]) -> bool:
    """Checks each unit among `files`, and each header through its own source, or else one unit that includes it."""
    sources = {Path(entry["file"]).resolve(): entry["command"] for entry in compile_commands()}
    commands = {file.relative_to(ROOT): command for file, command in sources.items() if file.is_relative_to(ROOT)}
    units = {file for file in files if file in commands}
    unbuilt = [file for file in files if file.suffix == ".cc" and file not in commands]
    for file in unbuilt:
        print(f"{file}: no target builds it", flush=True)
    reach = {unit: project_files_of(unit) for unit in commands}
    for header in (file for file in files if file.suffix == ".h"):
        users = [unit for unit in commands if header in reach[unit]]
        if users and units.isdisjoint(users):
            units.add(min(users, key=lambda unit: (unit != header.with_suffix(".cc"), len(reach[unit]))))
    with ThreadPoolExecutor(jobs()) as pool:
        results = list(pool.map(lambda unit: tidy_unit(unit, commands[unit]), sorted(units)))
    return all(results) and not unbuilt
