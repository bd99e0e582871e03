"""`assay mend` with scripted workers: what it accepts, and what it then hands over."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from bench_helpers import write
from mend_helpers import (
    FIX,
    KERNELS,
    faulty_kernel,
    git,
    leftovers,
    mend,
    processes_with,
    replacing,
    turn_file,
    without_bubblewrap,
)
from record_helpers import HOSTILE, findings
from subject_helpers import wait_until

pytestmark = pytest.mark.usefixtures("one_core")
PROFILE = """assay_decisions = 1
# Kept by hand.
[[decision]]
id = "plain"
rule = "Prefer NumPy's own functions."
precedent = "The series for exp"
"""


def test_a_second_attempt_gets_the_reasons_and_its_patch_comes_with_all_that_a_pull_request_needs(assay):
    without_bubblewrap(assay)
    fault = faulty_kernel(assay, kernels=KERNELS.replace("\n", "\r\n"))
    vendors = '[worker]\nname = "w"\nvendor = "A"\n[reviewer]\nname = "r"\nvendor = "B"\n'
    write(assay, "assay-mend.toml", f"assay_mend = 1\ndifferent_vendors = true\n{vendors}")
    write(assay, "note.txt", HOSTILE + "\n```\n# Heading\n")
    before = git(assay, "status", "--short"), findings(assay)
    worker = f"""if grep -q 'it is not mended' "$ASSAY_PACKET"; then
        {FIX} && sh "$ASSAY_DONE" && cp note.txt "$ASSAY_NOTE"
    else sed -i s/1.01/1.02/ kernels.py; fi"""
    reviewer = "git diff | grep -q '^-.*1.01'"
    result = assay.json("mend", fault[:6], "--worker", worker, "--reviewer", reviewer, "--branch")
    assert (result["outcome"], result["reasons"], result["isolation"]) == ("accepted", [], "environment")
    packet = turn_file(result, "packet.md")
    assert all(part in packet for part in ("Condition: any ordinary input", "assay mended", "assert", "last.patch"))
    assert "It passes" in turn_file(result, "worker.log")
    assert (git(assay, "status", "--short"), findings(assay)) == before

    folder = Path(result["patch"]).parent
    assert before[1][0]["id"] in (folder / "ledger.txt").read_text()
    assert f"\n    {HOSTILE}\n    ```\n    # Heading\n" in Path(result["pull_request"]).read_text()
    authorship = json.loads((assay.folder / result["run"] / "run.json").read_text())["authorship"]
    assert (authorship["writer"], authorship["reviewer"]) == (
        {"name": "w", "vendor": "A"},
        {"name": "r", "vendor": "B"},
    )
    test = f"tests/assay/{fault}/reproducer.py"
    assert {"kernels.py", test} <= set(git(assay, "diff", "--name-only", "HEAD", result["branch"]).split())
    assert assay.json("mend", fault, "--worker", worker, "--reviewer", reviewer) == result

    def regression_test():
        script = folder / "regression" / fault / "reproducer.py"
        return subprocess.run([sys.executable, "-B", script], cwd=assay.folder, capture_output=True, text=True)

    assert "AssertionError" in regression_test().stderr
    git(assay, "apply", result["patch"])
    assert regression_test().returncode == 0
    (assay.folder / "assay-mend.toml").unlink()
    assert mend(assay, fault, "echo >> kernels.py")["reasons"] == [
        f"before: {fault}: the fault does not show without the patch"
    ]


def test_a_question_outside_the_profile_holds_its_item_and_the_answer_becomes_a_rule(assay):
    without_bubblewrap(assay)
    faulty_kernel(assay, kernels=KERNELS.replace("np.cos(x)", "np.cos(x) * 2"))
    assay("fuzz", "--kernel=kernels.py:cosine", "--like=cos", "--cases=2", status=1)
    profile = assay.folder / write(assay, "assay-record/decisions.toml", PROFILE)
    worker = f"""has() {{ grep -q "$1" "$ASSAY_PACKET"; }}
    if has '^# cos' && has 'Keep the scale'; then {replacing("kernels.py", "(x) * 2", "(x)")}
    elif has '^# cos'; then echo 'May the scale go?' > "$ASSAY_QUESTION"
    elif has 'from the decision plain'; then {FIX}
    else echo 'Which function?' > "$ASSAY_QUESTION"; fi"""
    adviser = (
        """if grep -q 'Which function' "$ASSAY_PACKET"; then echo '**Rule:** plain'; else echo 'rule: invented'; fi"""
    )
    command = "mend", "--worker", worker, "--adviser", adviser
    result = assay.json(*command, status=3)
    assert sorted(each["outcome"] for each in result["items"]) == ["accepted", "held"]
    assert (result["outcome"], result["question"]) == ("held", "May the scale go?\n")
    assert "--answer" in assay(*command, status=3).stdout
    assay("mend", result["id"], "--answer", f'Keep the scale at "one".\n{HOSTILE}')
    assert profile.read_text().startswith(PROFILE)
    assert "May the scale go?" in profile.read_text()
    assert "is not waiting" in assay("mend", result["id"], "--answer", "Again", status=2).stderr
    profile.write_text(profile.read_text().replace("# Kept by hand.", HOLD))
    assert "the decision frozen holds it" in assay.json(*command, status=3)["reasons"][0]
    profile.write_text(profile.read_text().replace(HOLD, ""))
    assert [each["outcome"] for each in assay.json(*command)["items"]] == ["accepted"] * 2


HOLD = '[[decision]]\nid = "frozen"\nrule = "Wait."\nprecedent = "The release"\nabout = ["cos"]\nhold = true'


def test_each_phase_of_a_plan_builds_on_the_last_and_must_keep_its_conditions(assay):
    without_bubblewrap(assay)
    fault = faulty_kernel(assay)
    plan = f"""assay_plan = 1\nname = "tidy"
    [[phase]]\nname = "mend"\ntask = "Mend it."\nfaults = ["{fault}"]
    [[phase]]\nname = "notes"\ntask = "Write notes."\ncommands = ["test -s NOTES", "! grep 1.01 kernels.py"]"""
    worker = f"""if grep -q 'Mend it' "$ASSAY_PACKET"; then {FIX}; else echo done > NOTES
    grep -q 'was rejected' "$ASSAY_PACKET" || sed -i 's/sin(x)/sin(x) * 1.02/' kernels.py; fi"""
    result = assay.json("mend", "--plan", write(assay, "plan.toml", plan), "--worker", worker)
    assert [(each["id"], each["outcome"]) for each in result["items"]] == [
        ("tidy.mend", "accepted"),
        ("tidy.notes", "accepted"),
    ]
    assert f"after: {fault}: it is not mended" in turn_file(result, "packet.md")
    for each in result["items"]:
        git(assay, "apply", each["patch"])
    assert (assay.folder / "NOTES").exists()
    idle = 'assay_plan = 1\nname = "idle"\nkernel = "kernels.py:sine"\n[[phase]]\nname = "a"\ntask = ""\n'
    command = "mend", "--worker=touch x", "--plan"
    assert "needs faults or commands" in assay(*command, write(assay, "plan.toml", idle), status=2).stderr
    reasons = assay.json(*command, write(assay, "plan.toml", idle + 'commands = ["true"]'), status=1)["reasons"]
    assert "all pass without the patch" in reasons[0]


def test_a_kill_or_a_time_out_leaves_nothing_and_the_next_run_goes_on(assay):
    fault = faulty_kernel(assay)
    mark = f"70.{abs(hash(assay.folder))}"
    sleeping = f"setsid sleep {mark} & sleep {mark}"
    write(assay, "assay-mend.toml", "assay_mend = 1\n[worker]\nminutes = 0.01\n")
    assert "it was stopped after" in mend(assay, fault, f"{FIX}; {sleeping}")["reasons"][0]
    assert processes_with(mark) == []
    (assay.folder / "assay-mend.toml").unlink()
    command = "mend", fault, "--worker", FIX, "--reviewer", f"test -e {assay.folder}/bin/go || ({sleeping})"
    (assay.folder / "bin").mkdir()
    write(assay, "assay-mend.toml", 'assay_mend = 1\n[reviewer]\nread = ["bin"]\n')
    with assay.start(*command) as process:
        wait_until(lambda: len(processes_with(f"sleep\0{mark}")) == 2)
        assert "another mend is at work" in assay(*command, status=3).stderr
        assert leftovers(process)
        process.kill()
    wait_until(lambda: not processes_with(mark) and not leftovers(process))
    (assay.folder / "bin/go").touch()
    done = assay(*command)
    assert "is accepted" in done.stdout
    assert "attempt 1" not in done.stderr
    assert "proving" not in done.stderr


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "--worker is required"),
        ('[worker]\ncommand = "x"\nvariables = ["SSH_AUTH_SOCK"]', "gets no SSH_AUTH_SOCK"),
        ('different_vendors = true\n[worker]\ncommand = "x"\nvendor = "A"', "needs a reviewer"),
        (
            'different_vendors = true\n[worker]\ncommand = "x"\nvendor = "A"\n[reviewer]\ncommand = "y"\nvendor = "a"',
            "both writes and reviews",
        ),
        ("atempts = 2", "did you mean 'attempts'"),
    ],
)
def test_a_bad_configuration_is_refused_before_any_work(assay, config, message):
    write(assay, "assay-mend.toml", f"assay_mend = 1\n{config}\n")
    assert message in assay("mend", status=2).stderr
