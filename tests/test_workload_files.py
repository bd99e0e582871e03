"""`python -m assay.trace`, and the workloads that assay ships."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from subject_helpers import ROOT
from tracer_helpers import evaluate

FILE = """\
import os
import numpy as np
import assay

def double(x):
    print("tracing")
    return {"sum": 2 * x.sum(), "same": x}

os.system("echo loading")
x = np.ones(2)
assay.workload("a/é", double, x, quick=True, expect={"sum": assay.near(4, 1e-12)})
x[0] = 5
assay.workload("b", double, x, checks=["vjp"])
"""


def run_tracer(path, *options, status=0):
    command = [sys.executable, "-m", "assay.trace", path.name, *options]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def workloads_of(path, *options):
    return {each["name"]: each for each in json.loads(run_tracer(path, *options).stdout)["workloads"]}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(FILE)
    return tmp_path / "mine.py"


def test_list_traces_nothing(file):
    result = run_tracer(file, "--list")
    first = {"name": "a/é", "quick": True, "expect": {"sum": {"value": 4, "tolerance": 1e-12}}}
    assert json.loads(result.stdout) == {"assay_workloads": 1, "workloads": [first, {"name": "b", "quick": False}]}
    assert result.stderr == "loading\n"


def test_only_traces_what_it_names(file):
    assert run_tracer(file, "--only", "b").stderr == "loading\ntracing\n"
    assert list(workloads_of(file, "--only", "b")) == ["b"]
    first, second = (each["case"] for each in workloads_of(file, "--only", "b", "--only", "a/é").values())
    assert (first["name"], first["inputs"]["x"]["data"]) == ("a/é", [1, 1])
    assert (second["checks"], second["inputs"]["x"]["data"]) == (["vjp"], [5, 1])
    assert "mine.py: unknown workload 'a/e'; did you mean 'a/é'?" in run_tracer(file, "--only", "a/e", status=2).stderr


def test_file_is_read_however_it_was_saved(file):
    clean = workloads_of(file)
    file.write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert workloads_of(file) == clean
    file.write_bytes(FILE.encode("utf-16"))
    assert run_tracer(file, status=2).stderr == "mine.py: is UTF-16; save it as UTF-8\n"
    file.write_bytes(FILE.encode("latin-1"))
    assert re.match("mine.py:11: .*'utf-8' codec", run_tracer(file, status=2).stderr)
    file.unlink()
    assert run_tracer(file, status=2).stderr == "mine.py: No such file or directory\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("x.sum()", "x.reshape(3)", "mine.py:7: reshape: cannot reshape [2] to [3] (in a/é)"),
        ("x.sum()", "x[:0].reshape(0, -1)", "mine.py:7: reshape: -1 could be any size in [0, -1]"),
        ("x.sum()", "y", "mine.py:7: NameError: name 'y' is not defined"),
        ("x.sum()", "double(x)", "RecursionError"),
        ("x.sum()", "x", "mine.py:11: expect: 'sum' must be a real scalar, not Tensor(float64[2])"),
        ("def double(x):", "def double(x)", "mine.py:5: SyntaxError: expected ':'"),
        ("def double(x):", "def double(x, y):", "mine.py:11: TypeError: double() missing 1 required"),
        ('{"sum": assay', '{"sun": assay', "mine.py:11: expect: unknown output 'sun'; did you mean 'sum'?"),
        ("assay.near(4, 1e-12)", "4", "mine.py:11: write expect as"),
        ("1e-12", "-1", "mine.py:11: near: the tolerance must be"),
        ('"vjp"', '"vpj"', "mine.py:13: unknown check 'vpj'; did you mean 'vjp'?"),
        ('"b"', '"a/é"', "mine.py:13: the workload 'a/é' is already declared, on line 11"),
        ("np.ones(2)", "assay.normal(2, 'int64')", "mine.py:10: only floating inputs can be drawn"),
        ("x[0] = 5", "raise SystemExit(0)", "mine.py:12: SystemExit"),
        ("assay.workload", "# assay.workload", "mine.py: declares no workload"),
    ],
)
def test_fault_names_the_file_and_the_line(file, old, new, message):
    file.write_text(FILE.replace(old, new))
    result = run_tracer(file, status=2)
    (line,) = [line for line in result.stderr.splitlines() if line not in ("loading", "tracing")]
    assert message in line
    assert result.stdout == ""


def test_fault_in_a_neighbour_is_found_there(file):
    (file.parent / "model.py").write_text("def energy(x):\n    return x.det()\n")
    file.write_text(FILE.replace("import os", "import os, model").replace("x.sum()", "model.energy(x)"))
    assert f"{file.parent / 'model.py'}:2: det: needs a matrix" in run_tracer(file, status=2).stderr


@pytest.mark.parametrize("command", [["check", "--on", "numpy"], ["bench", "--check", "--on", "numpy"], ["eval"]])
def test_an_extension_in_capitals_is_python_too(assay, command):
    (assay.folder / "MINE.PY").write_text(
        "import assay\nassay.workload('m', assay.neg, assay.normal(2), checks=['value'])"
    )
    assert assay.json(command[0], "MINE.PY", *command[1:])["results"]


def test_example_of_the_manual_meets_its_expectations(assay):
    example = re.search("```python\n(.*?)```", (ROOT / "docs" / "workloads.md").read_text(), re.DOTALL)[1]
    (assay.folder / "power.py").write_text(example)
    small, large = workloads_of(assay.folder / "power.py").values()
    for workload in (small, large):
        expected = workload["expect"]["eigenvalue"]
        assert abs(evaluate(assay, workload["case"])["eigenvalue"] - expected["value"]) <= expected["tolerance"]


def spin_by_state_vector(sites):
    spins = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]]) / 2
    energies, states = np.linalg.eigh(sum(np.kron(spin, spin) for spin in spins))
    gate = states * np.exp(-0.025j * energies) @ states.conj().T
    state = np.zeros([2] * sites, complex)
    state[tuple(site % 2 for site in range(sites))] = 1
    for bond in 20 * [*range(sites - 1), *reversed(range(sites - 1))]:
        state = gate @ state.reshape(2**bond, 4, -1)
    return np.sum(abs(state.reshape(2, -1)) ** 2, axis=1) @ [0.5, -0.5]


def test_tebd_expects_and_gives_what_the_state_vector_does(assay):
    workloads = workloads_of(ROOT / "workloads" / "tebd.py")
    for name, sites in [("tebd/n4_chi4", 4), ("tebd/n10_chi32", 10)]:
        assert abs(workloads[name]["expect"]["sz"]["value"] - spin_by_state_vector(sites)) < 1e-12
    values = evaluate(assay, workloads["tebd/n4_chi4"]["case"])
    assert abs(values["sz"] - spin_by_state_vector(4)) < 1e-13
    assert abs(values["norm"] - 1) < 1e-13
