"""`assay gate`, and the workflows that run it."""

import os
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
from bench_helpers import write
from record_helpers import HOSTILE, define, findings, workload
from subject_helpers import ROOT

from environments import conda_environment

POLICY = """assay_gate = 1
restarts = 3
[oracles]
ops = ["sin", "exp", "atan"]
dtypes = ["float64"]
checks = ["value"]
[hunt]
cases = 150
[overhead]
workloads = []
[benchmarks]
workloads = ["tiny.py"]
"""


def gate(assay, base, head, more="", *options, status):
    define(assay, base=f"lib 1 {base}", head=f"lib 1 {head}")
    if not (assay.folder / "tiny.py").exists():
        workload(assay)
    write(assay, "assay-gate.toml", POLICY + more)
    return assay.json("gate", "--base", "base", "--head", "head", *options, status=status)


def having(reply, outcome):
    return {(each["stage"], each["name"].split()[0]) for each in reply["items"] if each["outcome"] == outcome}


@pytest.mark.parametrize(
    ("fault", "blocked"),
    [
        ("sin", {("oracles", "sin"), ("hunt", "sin")}),
        ("large-arctan", {("hunt", "atan")}),
        ("no-exp", {("oracles", "exp")}),
        ("slow", {("benchmarks", "tiny/n2")}),
    ],
)
def test_each_kind_of_regression_blocks_and_its_fix_does_not(assay, fault, blocked):
    assert having(gate(assay, "none", fault, status=1), "blocked") == blocked
    assert gate(assay, fault, "none", status=0)["passed"]
    assert findings(assay) == []


def test_a_blocking_case_comes_with_a_command_that_shows_it(assay):
    gate(assay, "none", "sin", "", "--junit", "gate.xml", status=1)
    failures = [each.get("message") for each in ElementTree.parse(assay.folder / "gate.xml").iter("failure")]
    assert len(failures) >= 2
    for message in failures:
        results = assay.json(*shlex.split(message.partition("To see it: assay")[2]), status=1)["results"]
        assert {each["subject"] for each in results if each["grade"] == "wrong"} == {"head"}


def test_a_hunt_says_how_far_it_got_and_a_bad_report_path_is_refused_first(assay):
    define(assay, base="lib 1 none", head="lib 1 none")
    write(assay, "assay-gate.toml", POLICY.replace("150", "1").replace('"tiny.py"', ""))
    command = ["gate", "--base", "base", "--head", "head"]
    assert "is a folder" in assay(*command, "--markdown", "..", status=2).stderr
    assert not (assay.folder / "assay-record").exists()
    assert "reached 1 of 3 ops" in assay.json(*command)["items"][-1]["detail"]


def test_an_old_fault_is_known_and_hides_no_new_one(assay):
    assert having(gate(assay, "sin", "sin", status=0), "known") == {("oracles", "sin")}
    first, second = (gate(assay, "sin", "sin,large-arctan", status=1) for _ in range(2))
    assert having(first, "blocked") == {("hunt", "atan")}
    assert first["items"][:-1] == second["items"][:-1]
    assert first["items"][-1]["stage"] == "control"


def test_thresholds_and_waivers_come_from_the_policy(assay):
    reply = gate(assay, "none", "sin,slow", 'threshold = 2.5\n[[waive]]\nop = "sin"\nreason = "Intended"', status=0)
    assert having(reply, "waived") == {("oracles", "sin"), ("hunt", "sin")}
    reply = gate(assay, "none", "slow", '[[waive]]\nworkload = "tiny/n2"\nreason = "Intended"', status=0)
    assert having(reply, "waived") == {("benchmarks", "tiny/n2")}


def test_the_manifest_must_say_what_the_head_supports(assay):
    define(assay, head="lib 1 no-exp")
    assay("support", "head", "--op", "sin,exp,atan", "--dtype", "float64", "--output", "support.json")
    more = '[support]\nmanifest = "support.json"'
    assert ("support", "the") in having(gate(assay, "no-exp", "no-exp", more, status=0), "passed")
    assert having(gate(assay, "no-exp", "none", more, status=1), "blocked") == {("support", "exp")}


def test_quoted_comment_markers_hide_no_hold(assay):
    write(assay, "body.txt", "Escapes `<!--`.\n\nhold: not yet\n\nAnd `-->` too.")
    items = gate(assay, "none", "none", "", "--description", "body.txt", status=1)
    assert having(items, "blocked") == {("hold", "hold")}


def test_a_hold_holds_after_any_mark_of_a_list_or_a_quotation(assay):
    marks = ["1.", "12)", "- [ ]", "* [x]", "> 1. [X]", "+ > -", "###", "|", "•", "\t-", "<li>", ">>"]
    holds = [f"{mark} hold: no" for mark in marks] + ["1. **HOLD**: no", "- [ ] ~~_hold_~~ : no", "<b>Hold:</b> no"]
    others = ["1. threshold: 2", "- [ ] holds: nothing", "- a hold: no", "hold on: no", "<!-- 1. hold: no -->"]
    write(assay, "body.txt", "\n".join(others + holds))
    items = gate(assay, "none", "none", "", "--description", "body.txt", status=1)["items"]
    assert [each["detail"] for each in items if each["stage"] == "hold"] == holds


def test_reports_are_written_through_links_and_to_standard_output(assay):
    kept = assay.folder / write(assay, "elsewhere/kept.md", "old")
    kept.chmod(0o600)
    (assay.folder / "gate.md").symlink_to("elsewhere/kept.md")
    (assay.folder / "gate.xml").symlink_to("elsewhere/new.xml")
    gate(assay, "none", "none", "", "--markdown", "gate.md", "--junit", "gate.xml", status=0)
    assert (assay.folder / "gate.md").is_symlink()
    assert (assay.folder / "gate.xml").is_symlink()
    assert "The gate passes" in kept.read_text()
    assert kept.stat().st_mode & 0o777 == 0o600
    assert ElementTree.parse(assay.folder / "elsewhere/new.xml").getroot().tag == "testsuites"
    command = ["support", "base", "--op", "sin", "--output"]
    assert '"assay_support"' in assay(*command, "/dev/stdout").stdout
    assay(*command, "gate.md")
    assert '"assay_support"' in kept.read_text()
    (assay.folder / "loop").symlink_to("loop")
    assert "cannot write loop" in assay(*command, "loop", status=3).stderr


def test_a_hold_blocks_and_users_text_stays_text(assay):
    workload(assay, HOSTILE)
    write(assay, "body.txt", f"\ufeff- **Hold:** {HOSTILE}\x01\r\nWe hold: nothing\r\n<!--\r\nhold: why\r\n-->")
    options = ["--description", "body.txt", "--junit", "gate.xml", "--markdown", "gate.md"]
    assert having(gate(assay, "none", "none", "", *options, status=1), "blocked") == {("hold", "hold")}
    report = ElementTree.parse(assay.folder / "gate.xml")
    assert [HOSTILE in each.get("message") for each in report.iter("failure")] == [True]
    assert HOSTILE in [each.get("name") for each in report.iter("testcase")]
    assert "<img" not in (assay.folder / "gate.md").read_text()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("threshold = 0.1", "[benchmarks]: threshold: must be a time ratio of 1.05 or more"),
        ("treshold = 2", "did you mean 'threshold'"),
        ('[[waive]]\nop = "sin"', "reason"),
        ('[support]\nmanifest = "absent.json"', "absent.json"),
    ],
)
def test_a_bad_policy_is_refused_before_anything_runs(assay, more, message):
    define(assay, base="lib 1 dead", head="lib 1 dead")
    workload(assay)
    write(assay, "assay-gate.toml", POLICY + more)
    assert message in assay("gate", "--base", "base", "--head", "head", status=2).stderr


def test_actionlint_accepts_the_workflows_with_the_action_that_they_use(tmp_path):
    tools = conda_environment("actionlint", ["actionlint", "shellcheck"]) / "bin"
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".assay").symlink_to(ROOT)
    for each in (ROOT / "examples" / "github").glob("*.yml"):
        (workflows / each.name).write_text(each.read_text())
    assert len(list(workflows.iterdir())) == 3
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    path = f"{tools}:{os.environ['PATH']}"
    subprocess.run([tools / "actionlint"], cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
