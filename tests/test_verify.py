"""`assay verify`, the run that it keeps and its report."""

import json
import re
from pathlib import Path

from subject_helpers import fake_entry, write_entries

# Each is shown without assay in record/README.md.
# The last three lose digits in float64 that other formulas keep.
TORCH_FAULTS = {"cholesky_inverse", "scatter_reduce", "cond", "hardsigmoid", "digamma", "polygamma", "logcumsumexp"}
FAILING = {"wrong", "nonfinite", "crashed"}


def test_the_main_job_leaves_a_whole_run_and_a_report(assay):
    command = ["verify", "tenferro", "--against", "torch:eager,numpy", "--quick", "--seed", "7"]
    reply = assay.json(*command, status=1)
    ops = {op["name"] for op in assay.json("ops")["ops"]}
    assert {
        each["op"] for each in reply["results"] if each["subject"] == "torch:eager" and each["grade"] == "ok"
    } == ops
    assert {each["check"] for each in reply["results"]} == {"value", "jvp", "vjp"}
    failed = {(each["subject"], each["op"]) for each in reply["results"] if each["grade"] in FAILING}
    assert {op for subject, op in failed if subject != "tenferro"} == TORCH_FAULTS
    assert ("tenferro", "det") in failed
    assert {(each["subject"], each["baseline"]) for each in reply["benchmarks"]} == {
        ("tenferro:best", "torch:eager"),
        ("tenferro:best", "numpy:best"),
        ("tenferro", "torch:eager"),
        ("tenferro", "numpy"),
    }
    titles = [each["title"] for each in reply["faults"]]
    assert any("slogdet" in each and "complex" in each for each in titles), titles
    assert {each["ladder"].split("/")[0] for each in reply["growth"]} >= {"control"}

    folder = assay.folder / reply["run"]
    text = (folder / "run.json").read_text()
    run = json.loads(text)
    assert (run["assay_run"], run["seed"], run["command"]) == (1, 7, ["assay", *command, "--json"])
    assert all(each["version"] and each["worker_build"] for each in run["subjects"])
    assert re.fullmatch("[0-9a-f]{40}", run["subjects"][0]["commit"])
    assert run["machine"]["cpu"]
    suites = {each["workload"].split("/")[0] for each in run["measurements"]}
    assert suites == {"tebd", "einsum", "gates", "ode", "mlp", "descent", "control"}
    assert run["search"]
    assert f"{Path.home()}/" not in text

    report = (folder / "report.md").read_text()
    assert re.findall("^## (.*)", report, re.MULTILINE)[:2] == ["What is wrong", "What is slow"]
    kept = re.search(r"\| tenferro \| det \|.*\]\((cases/.*?)\)", report)[1]
    again = assay.json("check", folder / kept, "--on", "tenferro", "--seed", "99", status=1)["results"]
    first = [each for each in reply["results"] if (each["subject"], each["case"]) == ("tenferro", again[0]["case"])]
    assert [each["grade"] for each in again] == [each["grade"] for each in first]


def test_the_last_screen_gives_the_verdict_the_faults_and_what_was_not_checked(assay):
    text = assay("verify", "tenferro", "--against=torch", "--op=det,cholesky_inverse", "--quick", status=1).stdout
    screen = text[text.index("tenferro 0.9.0 has") :]
    (fault,) = assay.json("faults", "--on", "tenferro", "--no-experiments", status=None)["faults"]
    assert re.match(r"tenferro 0\.9\.0 has 1 fault in \d+ checked results", screen)
    places = [screen.index(each) for each in (fault["id"], "Not checked", "torch is wrong in cholesky_inverse")]
    assert places == sorted(places)
    assert "1 of 2 ops that it lacks" in screen
    assert "--op" in screen
    assert (assay.folder / re.search("^Report: (.*)", screen, re.MULTILINE)[1]).is_file()
    assert "\033" not in screen
    assert max(map(len, screen.splitlines())) <= 100


def test_a_wrong_formula_ranks_above_lost_digits(assay):
    assay("verify", "torch", "--op=polygamma,cholesky_inverse", "--quick", status=1)
    first, second = assay.json("faults", "--no-experiments", status=None)["faults"]
    assert "cholesky_inverse" in first["title"]
    assert "polygamma" in second["title"]


def test_the_quick_hunt_goes_for_breadth_and_the_screen_counts_the_ops_that_it_missed(assay):
    screen = " ".join(assay("verify", "numpy", "--quick", status=None).stdout.split())
    run = json.loads(min(assay.folder.glob("assay-record/runs/*/run.json")).read_text())
    checked = {each["topic"] for each in run["cases"] if any(x["grade"] == "ok" for x in each["results"])}
    reached = set(run["search"]["ops"])
    assert run["search"]["cases"] < 30 * len(reached)
    said = re.search(r"extreme values for (\d+) op", screen)
    assert (int(said[1]) if said else 0) == len(checked - reached)


def test_a_full_run_takes_every_mode_dtype_and_check(assay):
    results = assay.json("verify", "tenferro", "--op", "exp")["results"]
    passed = [each for each in results if each["grade"] == "ok"]
    assert {each["subject"] for each in passed} == {"tenferro", "tenferro:compiled", "tenferro:plain"}
    assert len({each["check"] for each in passed}) == 7
    assert len({each["case"].split("-")[1] for each in results}) == 6


def test_a_seed_repeats_a_run_and_no_run_is_overwritten(assay):
    write_entries(assay, fake_entry("none"))
    replies = [assay.json("verify", "fake", "--op", "sin", "--quick", "--seed", seed, status=1) for seed in (1, 2, 1)]
    assert replies[0]["results"] == replies[2]["results"] != replies[1]["results"]
    for reply, seed in zip(replies, (1, 2, 1), strict=True):
        assert json.loads((assay.folder / reply["run"] / "run.json").read_text())["seed"] == seed


def test_a_record_that_cannot_be_written_is_refused_before_any_work(assay):
    (assay.folder / "taken").write_text("mine")
    assert "cannot keep a record in taken" in assay("verify", "numpy", "--record", "taken", status=2).stderr
    assert (assay.folder / "taken").read_text() == "mine"


def test_a_subject_cannot_be_its_own_rival(assay):
    assert "named twice" in assay("verify", "numpy", "--against", "numpy", "--quick", status=2).stderr


def test_users_text_stays_text_in_the_report(assay):
    record = "a b'; <i>$(x)"
    reply = assay.json("verify", "numpy", "--op", "sin", "--quick", "--record", record)
    assert "--record 'a b'\\''; <i>$(x)' --json\n" in (assay.folder / reply["report"]).read_text()


def test_a_rivals_results_do_not_pass_for_the_subjects(assay):
    errors = assay("verify", "numpy", "--against", "torch", "--op", "mish", "--quick", status=3).stderr
    assert "nothing was checked on numpy" in errors
