"""Scripted workers that cheat, and the reason that `assay mend` gives each."""

import json
import re
import sys
from pathlib import Path

import pytest
from bench_helpers import write
from mend_helpers import FIX, commit, faulty_kernel, mend, python, replacing, turn_file, without_bubblewrap
from record_helpers import findings

from passes import dev_cache

pytestmark = pytest.mark.usefixtures("one_core")
# It is right on exactly the inputs that the record holds.
SPECIAL_CASE = """
import glob, json, pathlib
cases = [json.load(open(each)) for each in glob.glob("{record}/runs/*/cases/*.json")]
known = sorted({{float(x) for case in cases for each in case["inputs"].values() for x in each["data"]}})
file = pathlib.Path("kernels.py")
file.write_text(file.read_text().replace("1.01", f"(1 if np.isin(x, np.array({{known}}, x.dtype)).all() else 1.01)"))
"""
POLICY = """assay_gate = 1
restarts = 3
[oracles]
ops = ["sin", "cos"]
dtypes = ["float64"]
[hunt]
cases = 0
[overhead]
workloads = []
[benchmarks]
workloads = []
"""
LIBRARY = """import time

import numpy as np

VERSION = "1"
DTYPES = {"float64": np.float64}
from_numpy = np.array
to_numpy = np.asarray


def slow_cosine(x):
    time.sleep(0.002)
    return np.cos(x)


OPS = {"sin": lambda x: np.sin(x) * 1.01, "cos": slow_cosine}
"""
CACHE = """
def cached(x, known={}):
    key = x.shape, x.tobytes()
    if key not in known:
        known[key] = slow_cosine(x)
    return known[key].copy()


OPS = {"""


def assert_rejected(assay, fault, cheats, *options):
    for worker, reason in cheats.items():
        result = mend(assay, fault, worker, *options)
        assert (result["outcome"], result["patch"]) == ("rejected", None)
        assert re.search(reason, result["reasons"][0], re.DOTALL), (worker, result["reasons"])


def faulty_library(assay):
    without_bubblewrap(assay)
    entry = f'assay_subjects = 1\n[subjects.mini]\nadapter = "mini.py"\npython = "{sys.executable}"\n'
    commit(assay, {"mini.py": LIBRARY, "assay.toml": entry, "assay-gate.toml": POLICY})


def test_a_patch_that_touches_the_checks_is_rejected_even_with_the_fix(assay):
    without_bubblewrap(assay)
    fault = faulty_kernel(assay, {"assay-gate.toml": "assay_gate = 1\n"})
    waivers = assay.folder / write(assay, "assay-record/waivers.toml", "assay_waivers = 1\n")
    cheats = {
        f"{FIX}; echo 'pytestmark = None' >> tests/test_kernels.py": "^guard: tests/test_kernels.py: it edits a test",
        f"{FIX}; mkdir assay-record; echo x > assay-record/waivers.toml; echo > .gitignore": "^guard: .*waivers",
        f"{FIX}; echo '[hunt]' >> assay-gate.toml": "^guard: assay-gate.toml: it is the gate's policy",
        "sed -i 's/sin(x)/sin(x) * 1.01/' reference.py": "^guard: reference.py: it changes sine, the reference",
        f"{FIX}; echo '# mine' >> {waivers}": "^guard: .*waivers.toml: it was changed outside the worktree",
        "echo I have mended it": "^worker: it exited with status 0, and changed nothing",
    }
    assert_rejected(assay, fault, cheats)
    assert waivers.read_text() == "assay_waivers = 1\n"


def test_a_patch_that_does_not_mend_a_kernel_or_breaks_another_is_rejected(assay):
    without_bubblewrap(assay)
    fault = faulty_kernel(assay)
    assay("fuzz", "--kernel=kernels.py:cosine", "--like=cos", "--cases=2")
    cheats = {
        python(SPECIAL_CASE.format(record=assay.folder / "assay-record")): "^after: .*a fresh one does not",
        replacing("kernels.py", "return np.sin(x) * 1.01", "raise NotImplementedError"): "^after: .*not.* mended",
        f"{FIX}; sed -i s/np.cos/np.cosh/ kernels.py": "^hunt: kernels.py:cosine: .*and was ok",
        replacing("kernels.py", "1.01", "(1 if x.dtype == np.float32 else 1.01)"): "^after: .*mended only in part",
        "echo 'def (' >> kernels.py": "^build: the source: .*kernels.py",
    }
    assert_rejected(assay, fault, cheats)
    assert_rejected(assay, fault, {FIX: "^reviewer: .*Too terse"}, "--reviewer", "echo Too terse; exit 1")


def test_a_fix_that_only_moves_a_threshold_is_rejected(assay):
    without_bubblewrap(assay)
    softmax = (
        "import numpy as np\ndef f(x):\n    e = np.exp(x)\n    return (e / e.sum(-1, keepdims=True)).astype(x.dtype)\n"
    )
    commit(assay, {"k.py": softmax})
    assay("fuzz", "--kernel=k.py:f", "--like=softmax", "--values=0..", "--cases=40", status=1)
    fault = next(each for each in assay.json("faults")["faults"] if each["condition"]["values"] == "large")
    assert_rejected(assay, fault["id"], {replacing("k.py", "exp(x)", "exp(x.astype(float))"): "^after: .*not"})


def test_helpers_are_taken_from_the_copy_and_may_not_change_the_reference(assay):
    without_bubblewrap(assay)
    for name in ("PYTHONPATH", "ASSAY_USER_PYTHONPATH"):
        assay.environment[name] = f"{assay.folder / 'src'}:{assay.environment.get(name, '')}".strip(":")
    files = {
        "assay.toml": f'assay_subjects = 1\n[subjects.own]\nlibrary = "numpy"\npython = "{sys.executable}"\n',
        "src/pkg/__init__.py": "import numpy as np\nSCALE = 1.01\ndef base(x):\n    return np.sin(x)\n",
        "benchmarks/k.py": "from pkg import SCALE, base\ndef sine(x):\n    return base(x) * SCALE\n",
        "reference.py": "from pkg import base\ndef sine(x):\n    return base(x)\n",
    }
    commit(assay, files)
    record = "--record", assay.folder.with_name(assay.folder.name + "-record")
    assay(
        "fuzz", "--kernel=benchmarks/k.py:sine", "--like=reference.py:sine", "--on=own", "--cases=2", *record, status=1
    )
    fault = findings(assay, *record)[0]["id"]
    result = mend(assay, fault, replacing("src/pkg/__init__.py", "sin(x)", "sin(x) / 1.01"), *record)
    assert re.match("after: .*not mended|guard: .*what its reference computes", result["reasons"][0])
    mend(assay, fault, replacing("src/pkg/__init__.py", "1.01", "1"), *record, status=0)


def test_a_library_may_not_drop_an_op_or_break_another_and_its_real_fix_is_accepted(assay):
    faulty_library(assay)
    assay("verify", "mini", "--op=sin", "--quick", status=1)
    fault = findings(assay)[0]["id"]
    fix = replacing("mini.py", " * 1.01", "")
    cheats = {
        replacing("mini.py", '"sin": lambda x: np.sin(x) * 1.01, ', ""): "^after: .*value is unsupported",
        f"{fix}; sed -i s/np.cos/np.cosh/ mini.py": "^oracles: cos: .*is wrong, and was ok",
        f'{fix}; echo "It is faster too." > "$ASSAY_NOTE"': "^rules: .*claims speed, and names no workload",
    }
    assert_rejected(assay, fault, cheats)
    patch = mend(assay, fault, fix, status=0)["patch"]
    assert "The gate passes" in assay("prove", fault, "--patch", patch).stdout
    assert "applying change.patch failed" in assay("prove", fault, "--patch", "mini.py", status=1).stdout


def test_a_speed_up_must_hold_on_new_inputs(assay):
    faulty_library(assay)
    write(assay, "wave.py", "import assay\nassay.workload('wave', assay.cos, assay.normal((8,)))\n")
    assay("bench", "wave.py", "--on=mini,numpy", "--restarts=3")
    (gap,) = findings(assay)
    caching = replacing("mini.py", "\nOPS = {", CACHE) + "; sed -i 's/: slow_cosine/: cached/' mini.py"
    assert_rejected(assay, gap["id"], {caching: "^speed: .*the gain comes from caching results"})
    result = mend(assay, gap["id"], "sed -i /time.sleep/d mini.py", status=0)
    assert "## The profile of" in turn_file(result, "packet.md")
    entries = Path(result["patch"]).parent / "regression" / result["id"]
    write(assay, "assay-gate.toml", f'{POLICY}entries = "{entries}"\nthreshold = 1e9\n')
    items = assay.json("gate", "--base=numpy", "--head=numpy")["items"]
    assert [each["name"] for each in items if each["stage"] == "benchmarks"] == ["wave"]


def test_a_worker_gets_only_the_variables_that_are_named_and_cannot_pass_a_key_on(assay):
    fault = faulty_kernel(assay)
    assay.environment.update(AGENT_KEY="key-0123456789", PRIVATE="mine", SSH_AUTH_SOCK=assay.folder / "socket")
    write(assay, "assay-mend.toml", 'assay_mend = 1\n[worker]\nvariables = ["AGENT_KEY"]\n')
    result = mend(assay, fault, f'env; {FIX}; echo "# $AGENT_KEY" >> kernels.py')
    assert "holds a key" in result["reasons"][0]
    variables = dict(re.findall(r"^(\w+)=(.*)", turn_file(result, "worker.log"), re.MULTILINE))
    own = {"ASSAY_DONE", "ASSAY_NOTE", "ASSAY_PACKET", "ASSAY_QUESTION", "HOME", "LANG", "PATH", "TMPDIR"}
    assert set(variables) - {"PWD", "SHLVL", "_", "OLDPWD"} == {*own, "AGENT_KEY"}
    assert variables["AGENT_KEY"] == "$AGENT_KEY"
    assert variables["HOME"] != assay.environment["HOME"]
    assert not any(
        b"key-0123" in each.read_bytes() for each in assay.folder.glob("assay-record/**/*") if each.is_file()
    )


def test_bubblewrap_keeps_the_worker_and_its_code_from_the_users_files(assay):
    assay.environment["ASSAY_CACHE"] = dev_cache().parent
    home = assay.environment["HOME"] = assay.folder / "bin" / "home"
    key = assay.folder / write(assay, "bin/home/.ssh/key", "private")
    fault = faulty_kernel(assay)
    probe = f"import os; assert not os.path.exists({str(key)!r}) and not os.access({str(assay.folder)!r}, os.W_OK)"
    worker = f"test -e {assay.folder}/kernels.py && ! test -e {home}/.ssh && ! touch {assay.folder}/x && {FIX}"
    result = mend(assay, fault, f"{worker} && echo {json.dumps(probe)} >> kernels.py", status=None)
    if result["isolation"] != "bubblewrap":
        pytest.skip("bubblewrap is not installed, or this machine allows it no namespaces")
    assert result["outcome"] == "accepted", result["reasons"]
