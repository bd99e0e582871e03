"""Kills `assay mend` at random moments, and checks what it leaves. It takes minutes, so it is outside CI.

./dev test tests/mend_kills.py
"""

import json
import os
import random
import shutil
import signal
import subprocess
import time

from mend_helpers import FIX, faulty_kernel, git, leftovers, processes_with
from subject_helpers import wait_until

KILLS = 50


def test_kills_lose_no_patch_and_leave_nothing(assay):
    fault = faulty_kernel(assay)
    # Every process that assay starts has one of the two in its command line or its environment.
    mark = f"mend-kills-{os.getpid()}"
    assay.environment["ASSAY_MARK"] = mark
    slowly = f"setsid sh -c 'sleep 600; : {mark}' & sleep 0.3"
    command = "mend", fault, "--worker", f"{slowly}; {FIX}", "--reviewer", slowly, "--branch", "--json"
    folder = assay.folder / "assay-record" / "mending" / fault
    start = time.monotonic()
    patch = open(json.loads(assay(*command).stdout)["patch"]).read()  # noqa: SIM115
    whole = time.monotonic() - start
    draw = random.Random(1)
    steps = []
    while len(steps) < KILLS:
        state = (
            json.loads((folder / "state.json").read_text()) if folder.exists() and any(folder.glob("state*")) else {}
        )
        if state.get("step") == "accepted":
            assert json.loads(assay(*command).stdout)["outcome"] == "accepted"
            assert (folder / state["patch"]).read_text() == patch
            git(assay, "branch", "--delete", "--force", state["branch"])
            shutil.rmtree(folder)
            state = {}
        with assay.start(*command, start_new_session=True) as process:
            try:
                # Later steps are shorter, and would otherwise never be hit.
                process.communicate(
                    timeout=draw.uniform(0, whole) * (0.15 if state.get("step") in ("review", "delivery") else 0.8)
                )
                assert process.returncode == 0
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                steps.append(
                    json.loads((folder / "state.json").read_text())["step"] if any(folder.glob("state*")) else "work"
                )
        wait_until(
            lambda: not processes_with(mark) and not processes_with(f"-{process.pid}/") and not leftovers(process)
        )
        assert all(each.read_text() == patch for each in folder.glob("accepted-*/*.patch"))
    assert json.loads(assay(*command).stdout)["outcome"] == "accepted"
    assert git(assay, "status", "--short") == ""
    assert len(git(assay, "worktree", "list").splitlines()) == 1
    print({step: steps.count(step) for step in set(steps)})
