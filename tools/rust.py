"""rustfmt and clippy for the tenferro worker, with the toolchain that builds it."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from passes import ROOT, dev_cache, mark_of

CRATE = Path("workers/tenferro")


def toolchain_packages() -> list[str]:
    subjects = tomllib.loads((ROOT / "workers/subjects.toml").read_text())
    return list(subjects["libraries"]["tenferro"]["conda"])


def conda_client() -> str:
    for name in (os.environ.get("MAMBA_EXE"), "micromamba", "mamba", os.environ.get("CONDA_EXE"), "conda"):
        if name and (client := shutil.which(name)):
            return client
    sys.exit("lint: needs a conda client on PATH: micromamba, mamba or conda")


def toolchain() -> Path:
    packages = toolchain_packages()
    prefix = dev_cache() / f"rust-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:16]}"
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            print(f"lint: creating the Rust environment in {prefix}", flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
            if subprocess.run([conda_client(), "create", *options, *packages]).returncode != 0:
                sys.exit("lint: could not create the Rust environment")
            (prefix / ".complete").touch()
    return prefix


def cargo(*arguments: str) -> bool:
    prefix = toolchain()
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
    arguments = ["clippy", "--quiet", "--locked", "--all-targets", "--", "--deny", "warnings"]
    mark = mark_of(" ".join(arguments + toolchain_packages()), crate_files)
    if mark.exists():
        return True
    # The target folder is shared, and cargo trusts file times, so it could take another checkout's pass for ours.
    for fingerprint in (dev_cache() / "clippy-target").glob("debug/.fingerprint/assay-*"):
        shutil.rmtree(fingerprint, ignore_errors=True)
    if cargo(*arguments):
        mark.touch()
    return mark.exists()
