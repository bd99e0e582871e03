"""Checks or formats the sources: all of them, or the files and folders named."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import names
import rooms
import rust
from passes import ROOT, dev_cache, mark_of
from tidy import tidy

# Each is checked apart, because their top-level names may clash.
TYPED_FOLDERS = [
    "templates",
    "python",
    "workers/python",
    "workers/tblis",
    "workloads",
    "tools",
    "benchmarks",
    "record",
    "studies",
    "examples",
]
RIVAL_CRATES = [Path("workers/faer"), Path("workers/hptt")]
# Each of those crates includes it.
RUST_SDK = Path("workers/rust_sdk")
RUNS = [Path("record/runs"), Path("tests/released_record/runs")]


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\0")
    return sorted({Path(name) for name in listed if (ROOT / name).is_file()})


def run_on(files: list[Path], *command: str) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT).returncode == 0


def check_sources(files: list[Path], violations: Callable[[Path, str], list[str]]) -> bool:
    inside = [file for file in files if file.parts[0] == "src"]
    found = [line for file in inside for line in violations(file, (ROOT / file).read_text())]
    for line in found:
        print(line, flush=True)
    return not found


def compared_names(path: Path, text: str) -> list[str]:
    return names.violations(path, text, names.op_names(), names.library_names())


def check_types(files: list[Path]) -> bool:
    passed = True
    for folder in TYPED_FOLDERS:
        inside = [file for file in files if file.is_relative_to(folder)]
        cache = dev_cache() / "mypy" / folder
        passed &= run_on(inside, "mypy", "--no-error-summary", f"--cache-dir={cache}")
    return passed


def files_of_rival(crate: Path, files: list[Path]) -> list[Path]:
    return [file for file in files if file.is_relative_to(crate) or file.is_relative_to(RUST_SDK)]


def format_rival(crate: Path, *options: str) -> bool:
    # rustfmt does not follow `include!`.
    return rust.cargo("fmt", f"--manifest-path={ROOT / crate}/Cargo.toml", *options, "--", f"{ROOT / RUST_SDK}/mod.rs")


def lint_rival(crate: Path) -> bool:
    options = ["--quiet", "--locked", "--", "--deny", "warnings"]
    mark = mark_of(" ".join(["clippy", *options, *rust.toolchain_packages()]), files_of_rival(crate, project_files()))
    # Clippy links nothing, so a cmake that does nothing saves the minutes that HPTT takes to compile.
    os.environ.update(ASSAY_WORKERS=str(ROOT / "workers"), CMAKE="true")
    if not mark.exists() and rust.cargo("clippy", f"--manifest-path={ROOT / crate}/Cargo.toml", *options):
        mark.touch()
    return mark.exists()


def steps_of(action: str, files: list[Path]) -> dict[str, Callable[[], bool]]:
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    # Runs hold reproducers that assay wrote, and are never changed.
    python = [file for file in files if file.suffix in (".py", ".pyi") and not any(map(file.is_relative_to, RUNS))]
    no_rust = not any(file.is_relative_to(rust.CRATE) for file in files)
    rivals = [crate for crate in RIVAL_CRATES if files_of_rival(crate, files)]
    if action == "format":
        return {
            "clang-format": lambda: run_on(cpp, "clang-format", "-i"),
            "ruff imports": lambda: run_on(python, "ruff", "check", "--quiet", "--select=I", "--fix"),
            "ruff format": lambda: run_on(python, "ruff", "format", "--quiet"),
            "cargo fmt": lambda: no_rust or rust.cargo("fmt"),
            "cargo fmt of rivals": lambda: all(map(format_rival, rivals)),
        }
    return {
        "folder rule": lambda: check_sources(cpp, rooms.violations),
        "names": lambda: check_sources(cpp, compared_names),
        "clang-format": lambda: run_on(cpp, "clang-format", "--dry-run", "--Werror"),
        "ruff check": lambda: run_on(python, "ruff", "check", "--quiet"),
        "ruff format": lambda: run_on(python, "ruff", "format", "--quiet", "--diff"),
        "mypy": lambda: check_types(python),
        "cargo fmt": lambda: no_rust or rust.cargo("fmt", "--check"),
        "clippy": lambda: no_rust or rust.clippy([file for file in project_files() if file.is_relative_to(rust.CRATE)]),
        "cargo fmt of rivals": lambda: all(format_rival(crate, "--check") for crate in rivals),
        "clippy of rivals": lambda: all(map(lint_rival, rivals)),
        # Only cargo knows how to compile the C++ of a crate.
        "clang-tidy": lambda: tidy([file for file in cpp if set(file.parents).isdisjoint(RIVAL_CRATES)]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["lint", "format"])
    parser.add_argument("paths", nargs="*", type=Path, help="from the top of the checkout")
    arguments = parser.parse_args()
    everything = project_files()
    chosen: set[Path] = set()
    for path in arguments.paths or [ROOT]:
        inside = [file for file in everything if (ROOT / file).is_relative_to((ROOT / path).resolve())]
        if not inside:
            parser.error(f"{path} holds no file of the project")
        chosen.update(inside)

    failed = [name for name, step in steps_of(arguments.action, sorted(chosen)).items() if not step()]
    print(f"{arguments.action}: {', '.join(failed)} failed" if failed else f"{arguments.action}: clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
