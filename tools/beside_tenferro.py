"""Builds a Rust program against the crates that the tenferro worker was built from, which takes seconds."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

CRATE = Path(__file__).resolve().parent.parent / "workers" / "tenferro"


def build(source: str, folder: Path, optimised: bool = True) -> Path:
    """Returns the binary, which lies in `folder`."""
    assay = Path(os.environ["ASSAY_BUILD"], "assay")
    subprocess.run([assay, "doctor", "tenferro"], stdout=subprocess.DEVNULL, check=True)
    cache, lock = assay.parents[2], (CRATE / "Cargo.lock").read_text()
    workspace = max(cache.glob("cargo/*/target/release/assay-tenferro-worker"), key=os.path.getmtime).parents[2]
    # HPTT's toolchain has CMake and another linker, with which cargo would build every crate again.
    toolchains = [each for each in cache.glob("environments/rust-*/bin/cargo") if not each.with_name("cmake").exists()]
    toolchain = max(toolchains, key=os.path.getmtime).parents[1]
    crate = folder / "crate"
    for name, text in {"src/lib.rs": "", "examples/beside.rs": source, "Cargo.lock": lock}.items():
        (crate / name).parent.mkdir(parents=True, exist_ok=True)
        (crate / name).write_text(text)
    (crate / "Cargo.toml").write_text((CRATE / "Cargo.toml").read_text() + "\n[workspace]\n")
    command = '. "$0"/etc/conda/activate.d/rust.sh && cargo rustc -q --offline --release --example beside "$@"'
    flags = ["--target-dir", str(workspace / "target"), "--", f"-Copt-level={3 * optimised}"]
    environment = {**os.environ, "PATH": f"{toolchain}/bin:{os.environ['PATH']}"}
    # The installer's lock. Every program is built to the same file, which must be copied before the next.
    with workspace.with_suffix(".lock").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        subprocess.run(["bash", "-c", command, toolchain, *flags], cwd=crate, env=environment, check=True)
        return Path(shutil.copy(workspace / "target" / "release" / "examples" / "beside", folder))
