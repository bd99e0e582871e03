"""The mode `best`, and gaps of preparation, growth and limits, on workers with made-up costs."""

import json
import re
import sys
import uuid

import pytest
from bench_helpers import write
from record_helpers import findings
from subject_helpers import ROOT, write_entries

pytestmark = pytest.mark.usefixtures("one_core")
SINES = """import assay

def sines(x, steps):
    for _ in range(steps):
        x = x.sin()
    return x

for steps in {}:
    assay.workload(f"sines/steps{{steps}}", sines, assay.normal((2,)), steps)
"""


def costly(assay, **subjects):
    """Each subject is "LIBRARY TRAIT,TRAIT", for costly_worker.py."""
    worker = [sys.executable, str(ROOT / "tests" / "costly_worker.py")]
    entry = '[subjects.{}]\ncommand = {}\nmodes = ["eager", "compiled", "plain"]'
    write_entries(
        assay, "\n".join(entry.format(name, json.dumps(worker + each.split())) for name, each in subjects.items())
    )


def bench(assay, steps, on, *options, status=0):
    return assay.json("bench", write(assay, "sines.py", SINES.format(steps)), "--on", on, *options, status=status)


def test_the_best_mode_is_the_fastest_and_its_preparation_must_be_paid_back(assay):
    costly(assay, lib="lib none", rival="rival none")
    (row,) = bench(assay, (4,), "lib:best,rival", "--restarts=4")["results"]
    own = row["of_subject"]
    assert (own["mode"], row["of_baseline"]["mode"], row["ratio"]) == ("compiled", "eager", pytest.approx(0.25))
    assert [each["seconds"] for each in own["modes"]] == [0.004, 0.001, 0.002]
    assert (row["of_baseline"]["fastest"], row["of_baseline"]["over_fastest"]) == ("lib:best", pytest.approx(4))
    assert row["payback_calls"] == 1667
    by_cost = {each["cost"]: each for each in findings(assay)}
    assert (by_cost["time"]["subject"], by_cost["preparation"]["subject"]) == ("rival", "lib:best")
    assay("repro", by_cost["preparation"]["id"], status=1)
    assay("repro", by_cost["preparation"]["id"], "--on=lib:plain")


def test_code_that_was_kept_on_disk_still_counts_as_compiled_in_later_runs(assay):
    # A trait of its own gives this build a cache that no earlier test has filled.
    costly(assay, lib=f"lib keeping,{uuid.uuid4()}", rival="rival none")
    for seed in (0, 1):
        (row,) = bench(assay, (4,), "lib:best,rival", "--quick", "--seed", seed)["results"]
        assert (row["of_subject"]["prepare_seconds"], row["payback_calls"]) == (pytest.approx(20.001), 6667)
    assert bench(assay, (4,), "rival:compiled,lib:compiled", "--restarts=4")["gaps"] == []


def test_code_that_a_check_compiled_does_not_shorten_the_first_preparation(assay):
    costly(assay, lib=f"lib keeping,{uuid.uuid4()}", rival="rival none")
    assay("verify", "lib:compiled", "--op=sin", "--quick", status=None)
    (row,) = bench(assay, (4,), "lib:compiled,rival", "--quick")["results"]
    assert row["of_subject"]["prepare_seconds"] == pytest.approx(20.001)


def test_a_preparation_lasts_at_least_as_long_as_an_attempt_that_timed_out(assay):
    costly(assay, lib=f"lib keeping,stalling,{uuid.uuid4()}", rival="rival none")
    bench(assay, (4,), "lib:compiled,rival", "--quick", "--timeout=2", status=None)
    (row,) = bench(assay, (4,), "lib:compiled,rival", "--quick")["results"]
    assert row["of_subject"]["prepare_seconds"] >= 2


def test_a_subject_without_a_mode_is_said_to_have_run_eagerly(assay):
    costly(assay, lib="lib none", rival="rival none")
    text = assay("bench", write(assay, "sines.py", SINES.format((4,))), "--on=lib,rival:eager", "--quick").stdout
    assert re.findall(r"(\S+) ran in eager mode, .* name (\S+)\.", text) == [("lib", "lib:best")]


def test_a_mode_with_a_wrong_output_is_not_the_best_and_fails_the_run(assay):
    costly(assay, lib="lib wrong-compiled", rival="rival none")
    (row,) = bench(assay, (4,), "lib:best,rival", "--quick", status=1)["results"]
    assert (row["of_subject"]["mode"], row["ratio"]) == ("plain", pytest.approx(0.5))
    assert [each["mode"] for each in row["of_subject"]["modes"] if each.get("failed")] == ["compiled"]
    assert "chosen for each timed workload" in assay("fuzz", "--on=lib:best", "--op=sin", status=2).stderr


def test_a_mode_that_runs_out_of_time_is_named_since_it_may_be_the_best(assay):
    costly(assay, lib="lib hanging-compiled", rival="rival none")
    text = assay("bench", write(assay, "sines.py", SINES.format((4,))), "--on=lib:best,rival", "--quick", "--timeout=2")
    assert "sines/steps4 on lib:best, in compiled mode, which may be its fastest: " in text.stdout


def test_growth_is_a_finding_until_it_is_gone_and_a_constant_factor_is_none(assay):
    costly(assay, lib="lib doubling", mended="lib slow", rival="rival none")
    reply = bench(assay, (2, 4, 8, 12), "lib,rival", "--quick")
    laws = {each["subject"]: each["time"] for each in reply["growth"]}
    assert laws["lib"] == {"exponential": True, "rate": pytest.approx(2)}
    assert laws["rival"] == {"exponential": False, "rate": pytest.approx(1)}
    (finding,) = findings(assay)
    assert finding["title"] == "lib grows 171 times more in time than rival, exponentially, on sines/steps*"
    assay("repro", finding["id"], "--on=mended")
    assert [each["state"] for each in findings(assay) if each["growth"]] == ["fixed"]
    assay("report")


def test_a_time_out_where_the_baseline_finishes_is_a_finding_with_a_bound_and_gets_a_profile(assay):
    costly(assay, lib="lib hanging", mended="lib none", rival="rival none")
    (gap,) = bench(assay, (10,), "lib,rival", "--quick", "--timeout=1", status=1)["gaps"]
    assert (gap["lower_bound"], gap["ratio"]) == (True, pytest.approx(100))
    reply = assay.json("explain", "sines.py", "--on=lib,rival", "--quick", "--timeout=1", status=1)
    assert reply["explanations"][0]["sentence"].startswith("lib is over 100 times slower than rival on sines/steps10")
    (finding,) = findings(assay)
    assert finding["cause"] == reply["explanations"][0]["sentence"]
    assay("report")
    assay("repro", finding["id"], "--on=mended")


def test_so_is_the_limit_of_memory(assay):
    costly(assay, lib="lib greedy", rival="rival none")
    bench(assay, (2,), "lib,rival", "--quick", "--memory-limit=0.1", status=3)
    assert [(each["cost"], each["lower_bound"]) for each in findings(assay)] == [("memory", True)]


def test_a_hunt_finds_quadratic_cost_and_nothing_in_a_constant_factor(assay):
    costly(assay, lib="lib quadratic,cheap", slow="slow slow,cheap", rival="rival cheap")
    reply = assay.json("cliffs", "--on=lib,rival", "--first", status=1)
    assert {(each["subject"], each["cost"], each["growth"]) for each in reply["gaps"]} == {("lib", "time", True)}
    assert [each["title"] for each in findings(assay)] == [each["title"] for each in reply["gaps"]]
    reply = assay.json("cliffs", "--on=slow,rival", "--seconds=3")
    assert (reply["gaps"], reply["suspects"]) == ([], 0)
