"""Counts how often `assay explain` names the cause of a slowdown that was planted in real time."""

import itertools
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path

from explain_helpers import plant_slowdown, shares_of

CAUSES = ["dispatch", "gemm", "layout", "factorisation", "elementwise", "allocation"]
WORKLOADS = ["tebd/n10_chi32", "mpo/n12_chi8", "trg/chi8", "kalman/n16"]
TRIALS = 40


def main():
    generator = random.Random(0)
    pairs = list(itertools.product(CAUSES, WORKLOADS))
    right = 0
    for seed, (cause, workload) in enumerate(pairs + generator.sample(pairs, TRIALS - len(pairs))):
        slowdown = round(generator.uniform(0.5, 1.5), 2)
        with tempfile.TemporaryDirectory() as folder:
            on = plant_slowdown(Path(folder), cause, slowdown, "real")
            command = [Path(os.environ["ASSAY_BUILD"], "assay"), "explain", workload, *on, "--quick", "--json"]
            process = subprocess.run([*command, "--seed", str(seed)], cwd=folder, capture_output=True, text=True)
        if process.returncode != 0:
            raise SystemExit(process.stderr)
        shares = shares_of(json.loads(process.stdout)) or {"no gap": 0}
        top = max(shares, key=shares.get)
        right += top == cause
        print(f"{workload:16} {cause:14} +{slowdown:.0%}: {top} {shares[top]:.0%}", flush=True)
    print(f"the top cause is right in {right} of {TRIALS} trials")


if __name__ == "__main__":
    main()
