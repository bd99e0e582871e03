"""`assay bisect`, over the commits of a kernel and of a library."""

import json
import subprocess
import sys

import pytest
from bench_helpers import write
from record_helpers import check_sine, define, findings, workload
from subject_helpers import ROOT, identity_of, write_entries

pytestmark = pytest.mark.usefixtures("one_core")
RIGHT = "import numpy as np\n\ndef sine(x):\n    return np.sin(x)\n"
WRONG = RIGHT.replace("sin(x)", "sin(x) * 1.01")


def git(assay, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=assay.folder, text=True).strip()


def committed(assay, file, texts):
    git(assay, "init", "--quiet")
    for number, text in enumerate(texts):
        write(assay, file, f"{text}# {number}\n")
        git(assay, "add", file)
        git(assay, "commit", "--quiet", "--message", str(number))
    return git(assay, "rev-list", "--reverse", "HEAD").split()


def hunted(assay, texts):
    commits = committed(assay, "src/k.py", texts)
    write(assay, "src/k.py", WRONG)
    assay("fuzz", "--kernel=src/k.py:sine", "--like=sin", "--cases=4", status=1)
    return findings(assay)[0]["id"], commits


def test_it_finds_the_commit_among_64_skips_what_does_not_load_and_leaves_the_tree_alone(assay):
    texts = [RIGHT] * 41 + [WRONG] * 23
    texts[31], texts[32] = "def sine(:\n", "def sine(x):\n    raise NotImplementedError\n"
    finding, commits = hunted(assay, texts)
    before = git(assay, "status", "--short"), git(assay, "reflog"), findings(assay)
    found = assay.json("bisect", finding, "--good", commits[0][:8], "--bad", "HEAD")
    assert (found["first_bad"], found["fixed_in"]) == (commits[41], None)
    assert sorted(found["skipped"]) == sorted(commits[31:33])
    assert (git(assay, "status", "--short"), git(assay, "reflog"), findings(assay)) == before


def test_it_finds_a_fix_and_names_no_commit_that_it_cannot_be_sure_of(assay):
    finding, commits = hunted(assay, [WRONG, WRONG, RIGHT, RIGHT, "import absent\n", WRONG])
    found = assay.json("bisect", finding, "--good", commits[3], "--bad", commits[0])
    assert (found["first_bad"], found["fixed_in"]) == (commits[1], commits[2])
    found = assay.json("bisect", finding, "--good", commits[3], "--bad", "HEAD", status=3)
    assert (found["first_bad"], found["suspects"]) == (None, commits[4:])
    assert (
        "is not shown to be good"
        in assay("bisect", finding, "--good", commits[0], "--bad", commits[1], status=3).stderr
    )
    assert "is no commit" in assay("bisect", finding, "--good", "nowhere", "--bad", "HEAD", status=2).stderr


def test_it_follows_a_change_into_a_branch_and_passes_over_one_that_forked_earlier(assay):
    finding, (root, brought) = hunted(assay, [RIGHT, WRONG])

    def commit(start, file, text):
        git(assay, "checkout", "--quiet", "--force", start)
        write(assay, file, text)
        git(assay, "add", file)
        git(assay, "commit", "--quiet", "--message", file)
        return git(assay, "rev-parse", "HEAD")

    def merged(start, branch):
        git(assay, "checkout", "--quiet", start)
        git(assay, "merge", "--quiet", "--no-edit", branch)
        return git(assay, "rev-parse", "HEAD")

    side = commit(commit(root, "log", "a"), "log", "b")
    fix = commit(merged(brought, side), "src/k.py", RIGHT)
    assert assay.json("bisect", finding, "--good", fix, "--bad", brought)["fixed_in"] == fix
    assert assay.json("bisect", finding, "--good", side, "--bad", merged(side, brought))["first_bad"] == brought
    assert "one commit" in assay("bisect", finding, "--good", fix, "--bad", fix, status=2).stderr


def test_it_finds_the_commit_that_made_a_library_a_fifth_slower(assay):
    worker = str(ROOT / "tests" / "faulty_worker.py")
    start = f"import runpy, sys\nsys.argv[1:1] = ['lib', '1', '{{}}']\nrunpy.run_path({worker!r})\n"
    commits = committed(assay, "worker.py", [start.format("slow")] * 2 + [start.format("slow,fifth-slower")] * 2)
    commands = {"lib": [sys.executable, "worker.py"], "rival": [sys.executable, worker, "rival", "1", "none"]}
    write_entries(
        assay, "\n".join(f"[subjects.{name}]\ncommand = {json.dumps(each)}" for name, each in commands.items())
    )
    assay("bench", workload(assay), "--on", "lib,rival", "--restarts", 3)
    found = assay.json("bisect", findings(assay)[0]["id"], "--good", commits[0], "--bad", "HEAD")
    assert found["first_bad"] == commits[2]


def test_releases_are_listed_and_the_bad_one_must_fail(assay):
    define(assay, lib="lib 1 sin")
    check_sine(assay, "lib")
    ends = (findings(assay)[0]["id"], "--good=2.3.0", "--bad", identity_of(assay, "numpy")["version"])
    found = assay.json("bisect", *ends, "--on=numpy", status=3)
    assert (found["first_bad"], [each["bad"] for each in found["steps"]]) == (None, [False])
    assert "give those in between with --versions" in assay("bisect", *ends, "--on=tenferro", status=2).stderr
