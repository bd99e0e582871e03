"""A campaign's standing audits, over several days."""

import json
from pathlib import Path

import pytest
from bench_helpers import write
from mend_helpers import python
from record_helpers import define, findings, runs_of, workload

pytestmark = pytest.mark.usefixtures("one_core")
CAMPAIGN = """assay_campaign = 1
quick = true
drift = 1e9
ops = ["sin"]
hunt_cases = 4
{more}
[[subject]]
name = "a"
pin = "{version}"
[[subject]]
name = "b"
pin = "1"
[standing]
"""


def day(assay, date, version, fault, status, more=""):
    define(assay, a=f"a {version} {fault}", b="b 1 none")
    file = write(assay, "standing.toml", CAMPAIGN.format(version=version, more=more))
    reply = assay.json("campaign", file, "--operator=me", f"--date={date}", status=status)
    return [each["name"] for each in reply["shards"] if each["action"] == "ran"], reply["new_files"]


def test_each_day_has_a_new_hunt_and_a_fault_gets_one_issue_and_stays_closed(assay):
    _, (issue,) = day(assay, "2027-01-04", 1, "sin", 1)
    assert Path(issue).read_text().startswith("# sin")
    assert day(assay, "2027-01-04", 1, "sin", 1) == ([], [])
    Path(issue).parent.rename(assay.folder / "posted")
    assert day(assay, "2027-01-05", 1, "sin", 1) == (["hunt of a, from 2027-01-05", "hunt of b, from 2027-01-05"], [])
    runs = [json.loads((each / "run.json").read_text()) for each in runs_of(assay)]
    assert len({each["seed"] for each in runs if "campaign" in each}) == 2
    define(assay, a="a 2 none")
    assay("audit")
    assert "closed faults of a, from 2027-01-06" in day(assay, "2027-01-06", 2, "none", 0)[0]
    day(assay, "2027-01-07", 3, "sin", 1)
    assert "regressed" in {each["state"] for each in findings(assay)}
    assert "is no day" in assay("campaign", "standing.toml", "--operator=me", "--date=2027-02-30", status=2).stderr


def test_a_week_has_one_speed_run_and_a_closed_gap_gets_an_entry(assay):
    define(assay, a="a 1 slow", b="b 1 none")
    assay("bench", workload(assay), "--on=a,b", "--restarts=3")
    (gap,) = findings(assay)
    more = 'suites = ["tiny.py"]'
    ran, new = day(assay, "2027-01-06", 2, "none", 0, more)
    assert "tiny.py on 1 thread, from 2027-01-04" in ran
    assert new == [str(assay.folder / "assay-regressions" / f"{gap['id']}.json")]
    assert day(assay, "2027-01-10", 2, "none", 0, more)[0][2:] == ["closed gaps of a, from 2027-01-04"]
    assert "closed gaps of a, from 2027-01-11" in day(assay, "2027-01-11", 3, "slow", 1, more)[0]


def test_only_the_scouts_cases_that_fail_become_findings(assay):
    def case(op, x):
        inputs = {"x": {"dtype": "float64", "shape": [1], "data": [x]}}
        ops = [{"op": op, "in": ["x"], "out": ["y"]}]
        return json.dumps({"assay_case": 1, "inputs": inputs, "ops": ops, "outputs": ["y"], "checks": ["value"]})

    files = {"a.json": case("atan", 500), "b.json": case("tanh", 500), "c.json": "tanh is wrong, trust me"}
    script = (
        f"import os, pathlib\nfor k, v in {files!r}.items(): pathlib.Path(os.environ['ASSAY_CASES'], k).write_text(v)"
    )
    day(assay, "2027-01-04", 1, "large-arctan", 1, f"scout = {{command = {json.dumps(python(script))}}}")
    assert {each["op"] for each in findings(assay)} == {"atan"}
    day(assay, "2027-01-04", 1, "large-arctan", 3, 'scout = {command = "true"}')
