"""A subject that keeps something from one case, and so fails a later one."""

import json

import pytest
from case_helpers import case, save, step
from record_helpers import define

SPOILT_BY_THREE = """
import numpy as np
seen = set()

def k(x):
    seen.add(x[0])
    return np.sin(x) + (3 in seen and x[0] in (7, 8))
"""


def sine_at(assay, point, check="hvp"):
    return save(assay, case({"x": [point]}, step("sin", "x", "y"), checks=[check]), f"at{point}.json")


def failing(results):
    return [(each["case"], each["grade"]) for each in results if each["grade"] != "ok"]


def test_a_stale_second_derivative_is_one_failure_and_spoils_no_other_case(assay):
    """tenferro 0.9.0 differentiates a cached gradient at the inputs of its first use."""
    files = [sine_at(assay, point) for point in (1, 2, 3, 4)]
    results = assay.json("check", *files, "--on", "tenferro,tenferro:compiled", status=1)["results"]
    assert failing(results) == [("at2, after at1", "wrong")]
    assert len(results) == 17


def test_a_hunt_stores_it_as_one_finding_that_can_be_run_again(assay):
    options = ["--op", "sin,exp,tanh", "--checks", "hvp", "--dtype", "float64", "--cases", 60, "--seed", 1]
    findings = assay.json("fuzz", "--on", "tenferro", *options, status=1)["findings"]
    (finding,) = (each for each in findings if each["op"] == "carry-over")
    assay("check", finding["case"], "--on", "tenferro", status=1)
    alone = json.loads((assay.folder / finding["case"]).read_text())
    del alone["after"]
    assay("check", save(assay, alone), "--on", "tenferro")
    for other in findings:
        assay("check", other["case"], "--on", "tenferro", status=1)
    (tracked,) = (each for each in assay.json("findings", status=None)["findings"] if "carry-over" in json.dumps(each))
    assay("repro", tracked["id"], status=1)


def test_the_case_that_does_the_harm_is_picked_out_of_many(assay):
    (assay.folder / "k.py").write_text(SPOILT_BY_THREE)
    files = [sine_at(assay, point, "value") for point in range(1, 9)]
    results = assay.json("check", *files, "--kernel", "k.py:k", status=1)["results"]
    assert failing(results) == [("at7, after at3", "wrong")]


@pytest.mark.parametrize(("base", "head", "status"), [("none", "stale-sin", 1), ("stale-sin", "stale-sin", 0)])
def test_the_gate_blocks_it_unless_the_base_has_it_too(assay, base, head, status):
    define(assay, base=f"lib 1 {base}", head=f"lib 1 {head}")
    policy = '[oracles]\nops = ["sin"]\ndtypes = ["float32", "float64"]\nchecks = ["value"]\n[hunt]\ncases = 0'
    untimed = "[overhead]\nworkloads = []\n[benchmarks]\nworkloads = []"
    (assay.folder / "assay-gate.toml").write_text(f"assay_gate = 1\n{policy}\n{untimed}")
    items = assay.json("gate", "--base", "base", "--head", "head", status=status)["items"]
    assert {each["name"]: each["outcome"] for each in items}["carry-over"] == ("blocked" if status else "known")


def test_earlier_cases_do_not_nest(assay):
    plain = case({"x": [1]}, step("sin", "x", "y"))
    nested = plain | {"after": [plain | {"after": [plain]}]}
    assert "after[0]: after: list all earlier cases" in assay("eval", save(assay, nested), status=2).stderr
