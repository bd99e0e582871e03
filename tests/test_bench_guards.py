"""The guards of a benchmark: limits, confirmation, calibration and resuming. Every asserted time is planted."""

import json
import os
import signal

import pytest
from bench_helpers import NEGATIONS, assert_invalid, events, negation, plant, results, write
from subject_helpers import wait_until


def test_a_worker_that_gives_right_outputs_without_the_work_beats_the_machines_limit(assay):
    file = write(assay, "large.py", 'import assay\nassay.workload("large", lambda x: -x, assay.normal(100_000))')
    # 1.6 MB in 10 ns
    skipping, sound = results(assay, file, *plant(assay, a=("none", 1e-8), b=("none", 2), c=("none", 1)), "--quick")
    assert skipping["of_subject"]["verification"]["grade"] == "ok"
    assert_invalid(skipping, "times the machine's limit")
    assert 0 < sound["of_subject"]["share_of_limit"] == pytest.approx(sound["of_baseline"]["share_of_limit"] / 2)


def test_only_fresh_restarts_confirm_a_gap_and_they_change_no_ratio(assay):
    on = plant(assay, real=("none", 2), fluke=("slow-in-seven-processes", 1), same=("none", 1), base=("none", 1))
    found = results(assay, negation(assay), *on)
    assert [(each["verdict"], each["ratio"], each["confirmed"]) for each in found] == [
        ("slower", pytest.approx(2), True),
        ("slower", pytest.approx(2), False),
        ("on-par", pytest.approx(1), None),
    ]
    assert len({start["pid"] for start in events(assay, "start") if start["name"] == "real"}) == 7 + 3


@pytest.mark.parametrize(
    ("fault", "option", "reason", "status"),
    [
        ("hoards-on-three", ["--memory-limit", 0.1], "out of memory", 0),
        ("hangs-on-three", ["--timeout", 3], "timed out", 1),
    ],
)
def test_an_entry_past_a_limit_is_a_row_and_the_suite_goes_on(assay, fault, option, reason, status):
    on = plant(assay, a=(fault, 1), b=("none", 1))
    two, three = results(assay, write(assay, "negations.py", NEGATIONS), *on, "--restarts", 3, *option, status=status)
    assert two["verdict"] == "on-par"
    assert_invalid(three, reason)


def test_peak_memory_is_reported_for_each_side(assay):
    (result,) = results(assay, negation(assay), *plant(assay, a=("holds-memory", 1), b=("none", 1)), "--quick")
    assert result["of_subject"]["peak_bytes"] == pytest.approx(50e6, rel=0.1)
    assert result["of_baseline"]["peak_bytes"] < 5e6


@pytest.mark.parametrize("interruption", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_goes_on_where_it_was(assay, interruption):
    on = plant(assay, a=("waits-in-third-process", 1), b=("none", 1))
    command = ["bench", write(assay, "negations.py", NEGATIONS), *on, "--restarts", 4]
    with assay.start(*command) as process:
        wait_until(lambda: (assay.folder / "events.jsonl").exists() and len(events(assay, "start")) == 6)
        process.send_signal(interruption)
    (journal,) = (assay.folder / "assay-record" / "unfinished").iterdir()
    with journal.open("a") as file:
        file.write('{"assay_measurement": 1, "cut off')
    reply = assay.json(*command, "--resume")
    assert [each["verdict"] for each in reply["results"]] == ["on-par"] * 2
    assert len(events(assay, "start")) == 6 + 4
    stored = json.loads((assay.folder / reply["run"] / "run.json").read_text())["measurements"]
    assert {len(series["restarts"]) for each in stored for series in each["series"]} == {4}
    assert not journal.parent.exists()


def test_calibration_compares_a_subject_with_itself_and_with_itself_slowed(assay):
    reply = assay.json("bench", write(assay, "n.py", NEGATIONS), *plant(assay, a=("none", 0.003)), "--calibrate")
    assert [(each["subject"], each["ratio"]) for each in reply["results"]] == [
        ("a + 10%", pytest.approx(1.1)),
        ("a", pytest.approx(1)),
    ] * 2
    counts = {"comparisons": 2, "false_gaps": 0, "on_par": 2, "covering_one": 2, "planted": 2, "planted_caught": 2}
    assert reply["calibration"] == {"a": {**counts, "resolution": 0}}
    assert reply["control"]["seconds"] > 0


def test_calibration_resolves_no_less_than_the_noise(assay):
    reply = assay.json("bench", negation(assay), *plant(assay, a=("biased", 1)), "--calibrate", "--restarts=3")
    (_, same) = reply["results"]
    assert reply["calibration"]["a"]["resolution"] >= same["high"] / same["ratio"] - 1 - 1e-9 > 0.02


def test_a_short_run_adds_restarts_until_its_intervals_are_narrow_unless_their_number_is_given(assay):
    command = ["bench", negation(assay), *plant(assay, a=("wavering", 1), b=("none", 1))]
    (given,) = assay.json(*command, "--restarts=7")["results"]
    reply = assay.json(*command)
    (stored,) = json.loads((assay.folder / reply["run"] / "run.json").read_text())["measurements"]
    assert stored["planned_restarts"] == len(stored["series"][0]["restarts"]) == 9
    (free,) = reply["results"]
    assert free["high"] / free["ratio"] < 1.01 < given["high"] / given["ratio"]


def test_each_thread_count_gets_its_rows(assay):
    found = results(
        assay, negation(assay), *plant(assay, a=("none", 1), b=("none", 1)), "--quick", "--threads", "1,all"
    )
    assert [each["threads"] for each in found] == sorted({1, len(os.sched_getaffinity(0))})


def test_the_report_sums_up_each_regime(assay):
    file = write(assay, "n.py", NEGATIONS.replace("normal((3,))", 'normal((3,)), regime="mine|<b>"'))
    folder = assay.json("bench", file, *plant(assay, a=("none", 3), b=("none", 1)), "--restarts", 3)["run"]
    rows = [line for line in (assay.folder / folder / "report.md").read_text().splitlines() if "confirmed)" in line]
    assert len(rows) == 2
    assert all(
        "| 1 (1 confirmed) |" in row.replace("\\", "") and "| 3.00 |" in row and "<b>" not in row for row in rows
    )


def test_check_verifies_outputs_and_keeps_no_record(assay):
    found = results(assay, negation(assay), *plant(assay, a=("wrong", 1), b=("none", 1)), "--check", status=1)
    assert [(each["verification"]["grade"], each["problem"] is None) for each in found] == [
        ("wrong", False),
        ("ok", True),
    ]
    assert not (assay.folder / "assay-record").exists()
