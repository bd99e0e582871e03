"""Shared by the tests of `assay bench`."""

import json
import sys

import pytest
from subject_helpers import ROOT, write_entries

PLANTING_WORKER = ROOT / "tests" / "planting_worker.py"
NEGATIONS = """
import assay

assay.workload("two", lambda x: -x, assay.normal((2,)), quick=True)
assay.workload("three", lambda x: -x, assay.normal((3,)))
"""
# Benchmarks pin their workers to the same CPU, so those that really compute take turns.
really_timed = pytest.mark.xdist_group("timing")


def write(assay, name, content):
    path = assay.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)).encode())
    return name


def negation(assay, data=(1, -2)):
    inputs = {"x": {"dtype": "float64", "shape": [len(data)], "data": data}}
    case = {"assay_case": 1, "inputs": inputs, "ops": [{"op": "neg", "in": ["x"], "out": ["y"]}], "outputs": ["y"]}
    return write(assay, "negation.json", case)


def suite(include, more=""):
    return f"schema_version: 1\nproblems:\n  source: data/instances\n  include: {include}\n{more}"


def plant(assay, **subjects):
    """Each subject is a fault and the seconds that it reports for a call. Returns the arguments that name them."""
    entries = [
        f"[subjects.{name}]\ncommand = {json.dumps([sys.executable, str(PLANTING_WORKER), name, fault, str(seconds)])}"
        for name, (fault, seconds) in subjects.items()
    ]
    write_entries(assay, "\n".join(entries))
    return "--on", ",".join(subjects)


def spy_on_numpy(assay, code):
    """The subject `spy` is NumPy, after that code has run."""
    write(assay, "spy/sitecustomize.py", code)
    write_entries(
        assay, f'[subjects.spy]\nlibrary = "numpy"\npython = "{sys.executable}"\nenv.PYTHONPATH = "{assay.folder}/spy"'
    )


def events(assay, *kinds):
    logged = map(json.loads, (assay.folder / "events.jsonl").read_text().splitlines())
    return [event for event in logged if event["event"] in kinds]


def results(assay, *arguments, status=0):
    return assay.json("bench", *arguments, status=status)["results"]


def assert_invalid(result, reason):
    assert (result["verdict"], result["ratio"], result["low"], result["high"]) == ("invalid", None, None, None)
    assert reason in result["reason"]


def assert_verified(found):
    for result in found:
        assert result["verdict"] != "invalid", result["reason"]
        assert {result[side]["verification"]["grade"] for side in ("of_subject", "of_baseline")} == {"ok"}


def assert_checked(found):
    """For `--check`. A workload near the machine's limit needs it, since a noisy probe would make its row invalid."""
    assert {(each["problem"], each["verification"]["grade"]) for each in found} == {(None, "ok")}
