"""A repository with two kernels, one of them wrong, and scripted workers for it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from bench_helpers import write

from passes import dev_cache

KERNELS = """import numpy as np


def sine(x):
    return np.sin(x) * 1.01


def cosine(x):
    return np.cos(x)
"""
REFERENCE = "import numpy as np\n\n\ndef sine(x):\n    return np.sin(x)\n"
FIX = "sed -i 's/ \\* 1.01//' kernels.py"


def git(assay, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=assay.folder, text=True).strip()


def commit(assay, files):
    git(assay, "init", "--quiet")
    for name, text in {".gitignore": "assay-record/\nbin/\n", **files}.items():
        write(assay, name, text)
    git(assay, "add", "--all")
    git(assay, "commit", "--quiet", "--message", "Start")


def faulty_kernel(assay, more=None, kernels=KERNELS):
    """Returns the id of the fault."""
    tests = {"tests/test_kernels.py": "def test_it():\n    assert True\n"}
    commit(assay, {"kernels.py": kernels, "reference.py": REFERENCE, **tests, **(more or {})})
    assay("fuzz", "--kernel=kernels.py:sine", "--like=reference.py:sine", "--cases=2", status=1)
    return assay.json("faults")["faults"][0]["id"]


def without_bubblewrap(assay):
    """As on a machine that allows no namespaces. Only then do the proofs' lines count in the coverage."""
    (assay.folder / write(assay, "bin/bwrap", "#!/bin/sh\nexit 1\n")).chmod(0o755)
    for name in {"PATH", "ASSAY_USER_PATH"} & set(assay.environment):
        assay.environment[name] = f"{assay.folder / 'bin'}:{assay.environment[name]}"


def python(script):
    return f"{sys.executable} -c {shlex.quote(script)}"


def replacing(file, old, new):
    return python(f"import pathlib; f = pathlib.Path({file!r}); f.write_text(f.read_text().replace({old!r}, {new!r}))")


def mend(assay, fault, worker, *options, status=1):
    return assay.json("mend", fault, "--worker", worker, "--attempts=1", *options, status=status)


def turn_file(result, name):
    folder = Path(result["folder"])
    return (folder / f"turn-{json.loads((folder / 'state.json').read_text())['turn']}" / name).read_text()


def leftovers(process):
    """The scratch folders of that run of assay."""
    return list((dev_cache().parent / "scratch").glob(f"assay-*-{process.pid}"))


def processes_with(mark):
    """Those that have it in their command line or their environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if mark.encode() in (folder / "cmdline").read_bytes() + (folder / "environ").read_bytes():
                found.append(int(folder.name))
        except OSError:
            continue
    return [each for each in found if each != os.getpid()]
