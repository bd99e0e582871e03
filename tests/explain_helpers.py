"""Shared by the tests of `assay explain` and by planted_trials.py."""

import json
import sys
from pathlib import Path

SLOWING_WORKER = Path(__file__).resolve().parent / "slowing_worker.py"


def plant_slowdown(folder, cause, slowdown, clock="model"):
    """Defines the subjects `slowed` and `sound`, and returns the arguments that name them."""
    lines = ["assay_subjects = 1"]
    for name, amount in {"slowed": slowdown, "sound": 0}.items():
        command = [sys.executable, str(SLOWING_WORKER), cause, str(amount), clock]
        lines += [f"[subjects.{name}]", f"command = {json.dumps(command)}"]
    (folder / "assay.toml").write_text("\n".join(lines))
    return "--on", "slowed,sound"


def shares_of(reply):
    return {each["cause"]: each["share"] for each in reply["causes"]}
