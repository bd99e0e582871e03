"""Fuzzes assay's own readers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environments import conda_environment
from passes import ROOT, dev_cache
from tidy import CLANG_VERSION

INPUTS = ROOT / "tests" / "fuzz" / "inputs"
FLAGS = "-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"


def build() -> Path:
    clang = conda_environment("libfuzzer", [f"clangxx={CLANG_VERSION}", f"compiler-rt={CLANG_VERSION}"])
    folder, prefix = Path(os.environ["ASSAY_BUILD"] + "-libfuzzer"), Path(sys.prefix)
    toolchain = f"--gcc-toolchain={prefix} --sysroot={prefix}/x86_64-conda-linux-gnu/sysroot"
    settings = {
        "CMAKE_CXX_COMPILER": clang / "bin" / "clang++",
        "CMAKE_CXX_FLAGS": f"{FLAGS} {toolchain} --target=x86_64-conda-linux-gnu --no-default-config",
        "CMAKE_PREFIX_PATH": prefix,
        "CMAKE_BUILD_RPATH": prefix / "lib",
        "Python_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
        "ASSAY_LIBFUZZER": "ON",
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *options], check=True)
    subprocess.run(["ninja", "-C", folder, "-j", str(len(os.sched_getaffinity(0))), "fuzz_readers"], check=True)
    return folder / "fuzz_readers"


def dictionary() -> str:
    """The short strings of the readers' sources, which are their keys, ops and attributes."""
    sources = [file for room in ("tensor", "ops", "program", "oracle") for file in (ROOT / "src" / room).glob("*.cc")]
    words = {word for file in sources for word in re.findall(r'"\w{1,24}"', file.read_text(), re.ASCII)}
    extremes = {str(2**bits - less) for bits in (31, 32, 63, 64) for less in (0, 1)} | {"-1", "1e308", "->", "..."}
    return "\n".join(json.dumps(word) for word in sorted(words | extremes))


def fuzz(binary: Path, reader: str, seconds: int) -> bool:
    folder = dev_cache() / "fuzzing" / reader
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    (folder / "words").write_text(dictionary())
    seeds = [INPUTS / reader, *([ROOT / "tests" / "cases", ROOT / "record" / "cases"] if reader == "case" else [])]
    limits = ["-max_len=4096", "-timeout=60", "-rss_limit_mb=8192", f"-max_total_time={seconds}"]
    with (folder / "log").open("w") as log:
        command: list[str | Path] = [binary, *limits, "-dict=words", "corpus", *seeds]
        status = subprocess.run(command, cwd=folder, env={**os.environ, "ASSAY_READER": reader}, stderr=log).returncode
    print(f"{reader}: {(folder / 'log').read_text(errors='replace').splitlines()[-1]:.100} (in {folder})", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=sorted(each.name for each in INPUTS.iterdir()))
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    binary = build()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return not all(list(pool.map(lambda reader: fuzz(binary, reader, arguments.seconds), arguments.readers)))


if __name__ == "__main__":
    sys.exit(main())
