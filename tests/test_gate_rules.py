"""The gate's stage `rules`, on two trees of a small library."""

import shutil
import sys

import pytest
from bench_helpers import write
from subject_helpers import write_entries

pytestmark = pytest.mark.usefixtures("one_core")
ADAPTER = """import numpy as np
VERSION, DTYPES, from_numpy, to_numpy = "1", {"float64": np.float64}, np.array, np.asarray
OPS = {"sin": lambda x: np.sin(x)}
"""
POLICY = """assay_gate = 1
restarts = 3
oracles = {ops = ["sin"], dtypes = ["float64"]}
hunt = {cases = 0}
overhead = {workloads = []}
benchmarks = {workloads = [WORKLOADS], threshold = 1e9}
[rules]
protected = ["data/"]
sources = ["src/"]
tests = ["test_*.py"]
speed_claims = true
forbid = [{from = "src/core", to = "src/ui"}]
commands = {lint = "! grep -r TODO src"}
"""


def gate(assay, changes, description="", status=1, workloads="", head="head"):
    shutil.rmtree(assay.folder / "head", ignore_errors=True)
    for tree in ("base", "head"):
        files = {"mini.py": ADAPTER, "data/a": "1", "src/core/a.py": "", **(changes if tree == "head" else {})}
        for name, text in files.items():
            write(assay, f"{tree}/{name}", text)
    entries = (f'[subjects.{x}]\nadapter = "{x}/mini.py"\npython = "{sys.executable}"' for x in ("base", "head"))
    write_entries(assay, "\n".join(entries))
    write(assay, "assay-gate.toml", POLICY.replace("WORKLOADS", workloads))
    options = "--base=base", f"--head={head}", "--description", write(assay, "text.md", description)
    items = assay.json("gate", *options, status=status)["items"]
    return {each["name"]: each["detail"] for each in items if each["outcome"] in ("blocked", "unverified")}


def test_each_rule_blocks_its_breach_and_nothing_else(assay):
    source = "from .. import (\n    maths,\n    ui,\n)  # TODO\n"
    assert gate(assay, {"data/a": "2", "src/core/a.py": source}, "Twice as fast.") == {
        "protected paths": "data/a is protected, and was changed",
        "src/core must not depend on src/ui": "src/core/a.py now has: from .. import ( maths, ui, )",
        "a test for each change": "src/core/a.py changed, and no test in test_*.py was added or edited",
        "lint": "it exited with status 1:\nsrc/core/a.py:)  # TODO",
        "the claim 'Twice as fast.'": "it claims speed, and names no workload that the gate times",
    }
    assert gate(assay, {"src/core/a.py": "ui = 1  # import ui\n", "src/test_a.py": "pass\n"}, status=0) == {}


def test_a_claim_of_speed_is_measured(assay):
    write(assay, "wave.py", "import assay\nassay.workload('wave', assay.sin, assay.normal((8,)))\n")
    slower = {"mini.py": ADAPTER.replace("np.sin(x)", "[np.sin(x) for _ in range(99)][0]")}
    assert (
        "wave is slower" in gate(assay, slower, "wave is faster", workloads='"wave.py"')["the claim 'wave is faster'"]
    )


def test_a_release_cannot_be_compared_with_a_tree(assay):
    assert "different layouts" in gate(assay, {}, status=3, head="numpy")["the change"]
