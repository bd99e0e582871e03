"""rustfmt and clippy for the tenferro worker, with the toolchain that builds it."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

from environments import conda_environment
from passes import ROOT, dev_cache, mark_of

CRATE = Path("workers/tenferro")


def toolchain_packages() -> list[str]:
    subjects = tomllib.loads((ROOT / "workers/subjects.toml").read_text())
    return list(subjects["libraries"]["tenferro"]["conda"])


def cargo(*arguments: str) -> bool:
    prefix = conda_environment("rust", toolchain_packages())
    # The activation script names the linker. Calling the subcommand itself keeps cargo from preferring rustup's.
    activate = f'. "$0"/etc/conda/activate.d/rust.sh && exec "$0"/bin/cargo-{arguments[0]} "$@"'
    environment = {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CARGO": f"{prefix}/bin/cargo",
        "CARGO_TARGET_DIR": str(dev_cache() / "clippy-target"),
    }
    return (
        subprocess.run(["bash", "-c", activate, prefix, *arguments], cwd=ROOT / CRATE, env=environment).returncode == 0
    )


def clippy(crate_files: list[Path]) -> bool:
    arguments = ["clippy", "--quiet", "--locked", "--all-targets", "--all-features", "--", "--deny", "warnings"]
    mark = mark_of(" ".join(arguments + toolchain_packages()), crate_files)
    if mark.exists():
        return True
    # The target folder is shared, and cargo trusts file times, so it could take another checkout's pass for ours.
    for fingerprint in (dev_cache() / "clippy-target").glob("debug/.fingerprint/assay-*"):
        shutil.rmtree(fingerprint, ignore_errors=True)
    if cargo(*arguments):
        mark.touch()
    return mark.exists()
