"""Findings, their states, `repro` and `audit`, and what keeps a record whole."""

import getpass
import hashlib
import json
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from bench_helpers import write
from kill_trials import kill_trials
from record_helpers import check_sine, define, findings, runs_of, workload
from subject_helpers import ROOT

pytestmark = pytest.mark.usefixtures("one_core")


def state(assay):
    (finding,) = findings(assay)
    return finding["state"]


@pytest.fixture
def wrong(assay):
    """The id of a wrong sine in version 1 of a library."""
    define(assay, lib="lib 1 sin", mended="lib 2 none", relapsed="lib 10 sin", rough="lib 3 rough-sin")
    check_sine(assay, "lib")
    return findings(assay)[0]["id"]


@pytest.fixture
def slow(assay):
    """The id of a gap."""
    define(assay, lib="lib 1 slow", rival="rival 1 none", mended="lib 2 none")
    assay("bench", workload(assay), "--on", "lib,rival", "--restarts", 3)
    (assay.folder / "tiny.py").unlink()
    return findings(assay)[0]["id"]


def test_a_state_follows_the_runs_in_the_order_of_versions(assay, wrong):
    assert state(assay) == "open"
    assert assay.json("repro", wrong[:4], status=1)["reproduced"] is True
    assert assay.json("repro", wrong, "--on", "mended")["reproduced"] is False
    assert state(assay) == "fixed"
    assay("repro", wrong, status=1)
    assert state(assay) == "fixed"
    assay("repro", wrong, "--on", "relapsed", status=1)
    assert state(assay) == "regressed"


def test_an_id_is_the_same_under_another_seed_and_other_inputs_close_nothing(assay, wrong):
    check_sine(assay, "lib", "--seed", 5)
    check_sine(assay, "mended", "--seed", 6)
    assert [(each["id"], each["state"]) for each in findings(assay)] == [(wrong, "open")]


def test_a_fix_of_one_dtype_closes_nothing_and_a_release_follows_its_candidate(assay, wrong):
    define(assay, half="lib 2.0rc1 complex-sin", whole="lib 2.0+cpu none")
    assert assay.json("repro", wrong, "--on", "half", status=1)["reproduced"] is True
    assay("repro", wrong, "--on", "whole")
    assert state(assay) == "fixed"


def test_a_misspelt_filter_is_no_clean_record(assay, wrong):
    assert "did you mean 'det'" in assay("findings", "--op", "dett", status=2).stderr
    assert "did you mean 'lib'" in assay("findings", "--on", "libb", status=2).stderr


def test_folders_outside_the_current_one_stay_out_of_a_run(assay, wrong, tmp_path_factory):
    record = tmp_path_factory.mktemp("alice") / "record"
    folder = check_sine(assay, "lib", f"--record={record}")["run"]
    assert not any("alice" in each.read_text() for each in Path(folder).rglob("*.*"))


def test_an_imprecise_answer_closes_nothing(assay, wrong):
    assert assay.json("repro", wrong, "--on", "rough", status=3)["reproduced"] is None
    assert state(assay) == "open"


def test_a_library_that_drops_the_op_closes_nothing(assay):
    define(assay, lib="lib 1 exp", without="lib 2 no-exp", partly="lib 3 no-complex-exp")
    assay("verify", "lib", "--op", "exp", "--quick", status=1)
    (finding,) = findings(assay)
    for subject in ("without", "partly"):
        done = assay("repro", finding["id"], "--on", subject, status=3)
        assert "is unsupported" in done.stderr.splitlines()[-1]
        assay("audit", "--on", subject, status=3)
        assay("verify", subject, "--op", "exp", "--quick", status=None)
        assert state(assay) == "open"


@pytest.mark.parametrize(
    "command", [["verify", "lib", "--quick"], ["fuzz", "--on", "lib", "--dtype", "float64", "--cases", 2]]
)
def test_an_edited_case_closes_nothing(assay, command):
    define(assay, lib="lib 1 sin")
    assay(*command, "--op", "sin", status=1)
    files = {file: file.read_text() for file in runs_of(assay)[0].glob("cases/*.json")}
    first = findings(assay)[0]["id"]
    for file, text in files.items():
        file.write_text(text.replace('"op":"sin"', '"op":"cos"'))
    assert "has been changed" in assay("repro", first, status=3).stderr.splitlines()[-1]
    assert {each["state"] for each in findings(assay)} == {"open"}
    for file, text in files.items():
        file.write_text(json.dumps(json.loads(text), indent=2))
    assay("repro", first, status=1)


def test_a_note_links_and_waives_but_cannot_state_a_state(assay, wrong):
    note = f"assay-record/notes/{wrong}.toml"
    write(assay, note, 'assay_note = 1\nupstream = "https://example.org/7"\nwaived = "Known"')
    (finding,) = findings(assay)
    assert (finding["state"], finding["waived"], finding["upstream"]) == ("waived", "Known", "https://example.org/7")
    write(assay, note, 'assay_note = 1\nstate = "fixed"')
    assert note in assay("findings", status=2).stderr
    assert findings(assay, status=2)[0]["state"] == "open"


def test_an_audit_fails_where_a_fixed_finding_is_back(assay, wrong):
    assert assay.json("audit")["findings"][0]["reproduced"] is True
    (entry,) = assay.json("audit", "--on", "mended")["findings"]
    assert (entry["before"], entry["state"]) == ("open", "fixed")
    (entry,) = assay.json("audit", "--on", "relapsed", status=1)["findings"]
    assert (entry["state"], entry["objection"]) == ("regressed", "it was fixed, and fails again")
    assay("audit", "--on", "relapsed", status=1)


def test_an_audit_fails_where_a_fixed_finding_cannot_be_run(assay, wrong):
    assay("repro", wrong, "--on", "mended")
    define(assay)
    assert assay.json("audit", status=1)["findings"][0]["objection"] == "it was fixed, and could not be checked"


def test_a_gap_keeps_its_program_and_once_fixed_needs_a_benchmark_in_the_gate(assay, slow):
    assert assay.json("repro", slow, status=1)["reproduced"] is True
    (entry,) = assay.json("audit", "--on", "mended", status=1)["findings"]
    assert (entry["state"], entry["objection"]) == ("fixed", "it is fixed, and no benchmark of the gate holds it")
    write(assay, "assay-gate.toml", f'assay_gate = 1\n[benchmarks]\nworkloads = ["{findings(assay)[0]["file"]}"]')
    assay("audit", "--on", "mended")


def test_a_gap_that_fresh_restarts_did_not_confirm_is_no_finding(assay):
    define(assay, lib="lib 1 slow", rival="rival 1 none")
    assert assay.json("bench", workload(assay), "--on", "lib,rival", "--quick")["results"][0]["verdict"] == "slower"
    assert findings(assay) == []


def test_the_ledger_shows_each_patch_failing_before_and_passing_after(assay):
    assay.environment["ASSAY_USER_PATH"] = os.environ["PATH"]

    def carry(*patches):
        names = json.dumps(patches)
        write(assay, "assay.toml", f'assay_subjects = 1\n[subjects.mine]\nlibrary = "numpy"\npatches = {names}')

    def patch(name, header, line):
        diff = f"--- a/numpy/__init__.py\n+++ b/numpy/__init__.py\n@@ -99999,0 +100000,1 @@\n+{line}\n"
        return write(assay, name, header + diff)

    breaking = patch("break.patch", "", "right_sin, sin = sin, cos")
    carry(breaking)
    check_sine(assay, "mine")
    claim = f"Fixes: {findings(assay)[0]['id']}\n"
    carry(breaking, patch("idle.patch", claim, "pass"), patch("mend.patch", claim, "sin = right_sin"))
    ledger = assay.json("audit", "--on", "mine", status=1)["ledger"]
    assert [(each["patch"], each["holds"]) for each in ledger] == [
        ("break.patch", False),
        ("idle.patch", False),
        ("mend.patch", True),
    ]


def test_two_records_merge_in_git_and_name_no_host_user_or_home(assay, slow):
    def git(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=assay.folder / "assay-record", check=True, capture_output=True
        )

    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "Start")
    for branch in ("one", "two"):
        if branch == "two":
            git("checkout", "main")
            assay("bench", workload(assay), "--on", "lib,rival", "--restarts", 3)
        git("checkout", "-b", branch)
        git("add", "-A")
        git("commit", "-m", branch)
    git("merge", "one", "-m", "Merge")
    assert [len(each["history"]) for each in findings(assay)] == [2]
    text = "".join(each.read_text() for run in runs_of(assay) for each in run.rglob("*.*"))
    assert not any(word in text for word in (f"{Path.home()}/", f'"{socket.gethostname()}"', f'"{getpass.getuser()}"'))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "run.json"),
        (lambda text: text.replace('"assay_run":1', '"assay_run":2'), "is in format 2"),
        (lambda text: text.replace('"wrong"', '"ok"'), "was changed after it was written"),
    ],
)
def test_a_damaged_or_newer_run_is_named_and_left_alone(assay, wrong, damage, message):
    check_sine(assay, "lib", "--seed", 1)
    file = runs_of(assay)[0] / "run.json"
    file.write_text(damaged := damage(file.read_text()))
    process = assay("findings", status=2)
    assert message in process.stderr
    assert file.parent.name in process.stderr
    assert wrong in process.stdout
    assert file.read_text() == damaged


def test_a_path_under_the_home_folder_is_stored_from_there(assay, wrong, tmp_path_factory):
    home = assay.environment["HOME"] = tmp_path_factory.mktemp("home")
    assay("verify", "lib", "--op", "sin", "--quick", "--record", home / "kept", status=1)
    (stored,) = home.glob("kept/runs/*/run.json")
    assert json.loads(stored.read_text())["command"][-1] == "~/kept"


def test_a_write_that_fails_leaves_the_record_as_it_was(assay, wrong):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    # A coverage build would hit the limit with its counts, so they get no place to go.
    assay.environment["GCOV_PREFIX"] = os.devnull
    before = sorted((assay.folder / "assay-record").rglob("*"))
    with assay.start("verify", "lib", "--op", "sin", "--quick", preexec_fn=limit_files) as process:
        assert "cannot write" in process.communicate()[1]
    assert process.returncode == 3
    assert sorted((assay.folder / "assay-record").rglob("*")) == before


def test_runs_at_once_all_arrive(assay, wrong):
    processes = [assay.start("verify", "lib", "--op", "sin", "--quick", "--seed", seed) for seed in range(1, 5)]
    for process in processes:
        process.communicate()
    assert len(findings(assay)[0]["history"]) == 5


def test_kills_lose_no_finished_run(assay):
    assert kill_trials(assay.binary, assay.folder, 12, random.Random(0))["lost or damaged"] == 0


def test_a_released_record_opens_whole_with_the_same_ids(assay):
    shutil.copytree(ROOT / "tests" / "released_record", assay.folder / "assay-record")
    ids = sorted(each["id"] for each in findings(assay))
    assert (len(ids), hashlib.sha256(" ".join(ids).encode()).hexdigest()[:16]) == (182, "9e382eec8966cea9")


def test_the_projects_own_record_opens_whole_and_a_fault_of_each_library_reproduces(assay):
    shutil.copytree(ROOT / "record", assay.folder / "assay-record")
    listed = findings(assay, "--kind", "wrong", "--state", "open")
    for subject, op in {
        "tenferro": "eigh: wrong value on matrices",
        "torch": "cholesky_inverse",
        "jax": "acosh",
    }.items():
        finding = next(each for each in listed if each["title"].startswith(f"{subject} {op}"))
        assert assay.json("repro", finding["id"], status=1)["reproduced"] is True
