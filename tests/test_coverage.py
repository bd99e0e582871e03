"""What each command says that it decided, and the exit status where a check never was."""

import json

import pytest
from case_helpers import case, save, step
from oracle_helpers import exp_record, write_records
from record_helpers import check_sine, define, runs_of


def rows(reply):
    return {(each["subject"], each["check"]): (each["decided"], each["largest"]) for each in reply["coverage"]}


def sine(assay, values, name="case.json", checks=("value", "vjp")):
    return save(assay, case({"a": values}, step("sin", "a", "y"), checks=list(checks)), name)


def test_check_counts_what_was_decided_and_its_largest_size(assay):
    files = [sine(assay, [1.0, 2.0, 3.0], "three.json"), sine(assay, [1.0], "one.json")]
    assert rows(assay.json("check", *files, "--on", "numpy,torch")) == {
        ("numpy", "value"): (2, 3),
        ("numpy", "vjp"): (0, 0),
        ("torch", "value"): (2, 3),
        ("torch", "vjp"): (2, 3),
    }
    value, gradient = assay("check", *files, "--on", "numpy").stdout.splitlines()[-2:]
    assert value.split() == ["numpy", "value", "2", "3", "none"]
    assert gradient.split()[:6] == ["numpy", "vjp", "0", "0", "2", "unsupported"]


def test_an_undecided_check_is_no_pass_whatever_else_was_decided(assay):
    name = save(assay, case({"a": [0.0]}, step("sqrt", "a", "y"), checks=["value", "vjp"]))
    done = assay("check", name, "--on", "torch", "--json", status=3)
    assert rows(json.loads(done.stdout)) == {("torch", "value"): (1, 1), ("torch", "vjp"): (0, 0)}
    assert done.stderr.splitlines()[-1].startswith("assay: vjp could not be decided on torch: ")
    assay("check", name, sine(assay, [1.0], "sine.json"), "--on", "torch")


def test_a_failure_comes_before_a_check_that_was_not_decided(assay):
    define(assay, lib="lib 1 sin")
    name = save(assay, case({"a": [0.0]}, step("sqrt", "a", "y"), checks=["vjp"]), "pole.json")
    assay("check", name, sine(assay, [1.0], checks=["value"]), "--on", "lib,torch", status=1)


def test_a_subject_need_not_offer_a_check_but_a_named_one_must_apply(assay):
    assay("check", sine(assay, [1.0]), "--on", "numpy,torch", "--checks", "vjp")
    name = save(assay, case({"a": [1.0], "b": [2.0]}, step("lt", "a b", "y")))
    assay("check", name, "--on", "torch")
    errors = assay("check", name, "--on", "torch", "--checks", "value,vjp", status=3).stderr
    assert errors.splitlines()[-1].startswith("assay: vjp could not be decided on torch: ")


def test_verify_keeps_its_coverage_in_the_run_and_in_its_report(assay):
    reply = check_sine(assay, "numpy")
    assert rows(reply)["numpy", "value"] == (2, 19)
    (run,) = runs_of(assay)
    assert json.loads((run / "run.json").read_text())["coverage"] == reply["coverage"]
    assert "What was decided" in (run / "report.md").read_text()


@pytest.mark.parametrize("command", [["replay", "--on", "torch"], ["oracle", "audit"]], ids=lambda words: words[0])
def test_the_commands_for_oracles_say_what_they_decided(assay, command):
    reply = assay.json(*command, write_records(assay, exp_record()))
    assert {check for (_, check), (decided, _) in rows(reply).items() if decided > 0} >= {"jvp", "vjp"}
