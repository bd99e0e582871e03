"""Measures the gate on NumPy: whether it blocks planted changes, and whether it passes no change at all.

gate_trials.py [NAME...] runs the named changes, or `unchanged`. By default it runs all of them.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

UNCHANGED_RUNS = 10
# Lines of the gate's policy. Without any, the gate has its defaults.
POLICY = ""
# By name: the function that is changed, and its new result in terms of the old function `f` and its operand `x`.
CHANGES = {
    "digits-float64": ("np.cos", "f(x) * (1 + 1e-12 * (x.dtype == np.float64))"),
    "digits-float32": ("np.cumsum", "f(x) * (1 + 1e-4 * (x.dtype == np.float32))"),
    "digits-near-zero": ("np.log1p", "np.log(1 + x)"),
    "digits-by-cancellation": ("np.sinh", "(np.exp(x) - np.exp(-x)) / 2"),
    "digits-when-large": ("np.linalg.inv", "f(x) * (1 + 1e-9 * (x.shape[-1] > 100))"),
    "wrong-float16": ("np.cosh", "f(x) + (x.dtype == np.float16)"),
    "wrong-complex64": ("np.fft.fft", "f(x).conj() if x.dtype == np.complex64 else f(x)"),
    "wrong-in-a-band": ("np.exp", "np.where((abs(x) > 40) & (abs(x) < 42), 0, f(x))"),
    "wrong-when-large": ("np.linalg.solve", "f(x) * (2 if x.shape[-1] > 200 else 1)"),
    "wrong-when-long": ("np.floor", "f(x) if x.size < 100_000 else np.trunc(x)"),
    "wrong-on-views": ("np.square", "f(x) if x.flags.c_contiguous else x"),
    "overflow": ("np.hypot", "np.sqrt(x * x + more[0] * more[0])"),
    "swallowed-nan": ("np.sum", "f(np.where(np.isnan(x), 0, x))"),
    "lost-dtype": ("np.tan", "decline() if x.dtype == np.float16 else f(x)"),
    "lost-when-long": ("np.prod", "decline() if max(x.shape, default=0) > 65_535 else f(x)"),
    "lost-when-empty": ("np.sin", "decline() if x.size == 0 else f(x)"),
    "lost-at-rank-4": ("np.linalg.det", "decline() if x.ndim > 3 else f(x)"),
    "slower": ("np.linalg.svd", "(f(x), f(x))[0]"),
}
PLANTER = """
import numpy as np

def decline():
    raise NotImplementedError("planted")

def changed(x, *more, right={0}, **options):
    f = lambda x: right(x, *more, **options)
    x = np.asarray(x)
    return {1}

{0} = changed
"""


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_gate(name: str, seed: int) -> int:
    """Prints one line about the run, and returns the gate's exit status."""
    with tempfile.TemporaryDirectory() as folder:
        head = "numpy"
        if name in CHANGES:
            head = "changed"
            Path(folder, "sitecustomize.py").write_text(PLANTER.format(*CHANGES[name]))
            entry = f'[subjects.changed]\nlibrary = "numpy"\nenv = {{ PYTHONPATH = {json.dumps(folder)} }}\n'
            Path(folder, "assay.toml").write_text(f"assay_subjects = 1\n{entry}")
        Path(folder, "assay-gate.toml").write_text(f"assay_gate = 1\n{POLICY}\n")
        assay = f"{os.environ['ASSAY_BUILD']}/assay"
        command = [assay, "gate", "--base", "numpy", "--head", head, "--seed", str(seed), "--json"]
        start, cpu = time.monotonic(), cpu_seconds()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    items = json.loads(done.stdout)["items"]
    objections = [f"{each['stage']}: {each['name']}" for each in items if each["outcome"] in ("blocked", "unverified")]
    cost = f"{time.monotonic() - start:4.0f} s, {cpu_seconds() - cpu:4.0f} s of CPU"
    print(f"{name:<24} status {done.returncode}  {cost}  {'; '.join(objections[:3])}", flush=True)
    return done.returncode


def main() -> int:
    names = sys.argv[1:] or [*CHANGES, "unchanged"]
    if unknown := set(names) - {*CHANGES, "unchanged"}:
        sys.exit(f"there is no change named {min(unknown)}; choose from {', '.join(CHANGES)} and unchanged")
    blocked = [run_gate(name, 0) == 1 for name in names if name in CHANGES]
    passed = [run_gate("unchanged", seed) == 0 for seed in range(UNCHANGED_RUNS if "unchanged" in names else 0)]
    print(f"blocked {sum(blocked)} of {len(blocked)} changes; passed {sum(passed)} of {len(passed)} unchanged runs")
    return 0 if all(blocked + passed) else 1


if __name__ == "__main__":
    sys.exit(main())
