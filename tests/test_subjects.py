"""Subjects as users meet them: the entries of assay.toml, `assay doctor`, and what a run leaves behind."""

import json
import os
import signal
import socket
import sys
import tomllib
from pathlib import Path

import numpy
import pytest
from case_helpers import case, save, step
from subject_helpers import FAKE_WORKER, ROOT, fake_entry, identity_of, wait_until, write_entries


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("name", ["numpy", "torch", "jax", "tenferro"])
def test_built_in_subject_installs_at_its_version(assay, name):
    report = assay.json("doctor", name)
    identity = report["subjects"][0]["identity"]
    library = tomllib.loads((ROOT / "workers" / "subjects.toml").read_text())["libraries"][name]
    assert (identity["library"], identity["version"], identity["source"]) == (name, library["version"], "release")
    assert identity["blas"]
    assert f"{Path.home()}/" not in json.dumps(report)
    assert "<cache>" not in json.dumps(report)
    assert f'"{socket.gethostname()}"' not in json.dumps(report)


def test_a_pytorch_worker_leaves_no_file_in_shared_memory(assay):
    (assay.folder / "k.py").write_text(
        "import os, pathlib\ndef k(x):\n    pathlib.Path(__file__).with_name('pid').write_text(str(os.getpid()))\n"
        "    return x @ x"
    )
    file = save(assay, case({"x": numpy.eye(3)}, step("matmul", "x x", "y"), checks=["value"]))
    assay("check", file, "--kernel", "k.py:k", "--on", "torch")
    assert not list(Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{(assay.folder / 'pid').read_text()}_*"))


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ({"op": "lstsq", "kind": "lenient", "source": "its manual"}, "'lenient' is not a kind of declaration"),
        ({"op": "lstsq", "kind": "full_column_rank", "source": ""}, "each needs a source"),
        ({"op": "lstsqq", "kind": "full_column_rank", "source": "its manual"}, "unknown op 'lstsqq'"),
    ],
)
def test_a_declaration_needs_a_known_op_and_kind_and_a_source(fresh, declaration, message):
    write_entries(fresh, fake_entry("none", "--declaration", json.dumps(declaration)))
    assert f"declarations: {message}" in fresh("doctor", "fake", status=3).stderr


def test_doctor_alone_installs_nothing(fresh):
    report = fresh.json("doctor")
    assert {each["subject"]: each["state"] for each in report["subjects"]} == dict.fromkeys(
        ["jax", "numpy", "tenferro", "torch", "tenferro-mkl", "tenferro-openblas", "julia", "faer", "tblis", "hptt"],
        "not installed",
    )
    assert not (fresh.folder / "cache").exists()
    assert report["machine"]["logical_cores"] == len(os.sched_getaffinity(0))
    text = fresh("doctor").stdout
    assert report["machine"]["id"] in text
    assert "eager, compiled, plain" in text


def test_own_interpreter_is_used_as_it_is(fresh):
    write_entries(fresh, f'[subjects.mine]\nlibrary = "numpy"\npython = "{sys.executable}"')
    # As in a checkout of the library.
    (fresh.folder / "numpy.py").write_text("raise ImportError('the wrong numpy')")
    identity = identity_of(fresh, "mine")
    assert (identity["version"], identity["source"]) == (numpy.__version__, "python")
    assert not (fresh.folder / "cache" / "environments").exists()


def test_worker_gets_its_entrys_environment_and_not_the_builds(fresh):
    write_entries(fresh, fake_entry("none") + '\nenv = { PLANTED = "a b; $HOME" }')
    fresh.environment |= {"PYTHONPATH": "build:own", "ASSAY_USER_PYTHONPATH": "own"}
    setup = identity_of(fresh, "fake")["setup"]
    assert (setup["PYTHONPATH"], setup["ASSAY_BUILD"], setup["compile cache"]) == ("own", "", "True")
    assert setup["PLANTED"] == setup["$PLANTED"] == "a b; $HOME"


def test_paths_start_from_the_file_however_it_was_saved(fresh):
    folder = fresh.folder / "my subjects"
    folder.mkdir()
    (folder / "run.sh").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{FAKE_WORKER}" none "$@"\n')
    (folder / "run.sh").chmod(0o755)
    (folder / "s.toml").write_bytes(b'\xef\xbb\xbfassay_subjects = 1\r\n[subjects.fake]\r\ncommand = ["./run.sh"]\r\n')
    fresh.environment["ASSAY_SUBJECTS"] = "my subjects/s.toml"
    before = identity_of(fresh, "fake")
    assert before["library"] == "fake"
    with (folder / "run.sh").open("a") as script:
        script.write("# edited\n")
    assert identity_of(fresh, "fake")["worker_build"] != before["worker_build"]


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("troch", "unknown subject 'troch'; did you mean 'torch'?"),
        ("torch:complied", "unknown mode 'complied'; did you mean 'compiled'?"),
        ("numpy:compiled", "numpy has no compiled mode; it has eager"),
        ("torch@", "'' is not a version"),
        ("torch@2/../x", "'2/../x' is not a version"),
        ("fake@1.0", "takes no version"),
    ],
)
def test_bad_subject_is_bad_input(fresh, subject, message):
    write_entries(fresh, fake_entry("none"))
    assert message in fresh("doctor", subject, status=2).stderr


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("library = torch", "line 3, column"),
        ('libary = "torch"', "subjects.a: unknown key 'libary'; did you mean 'library'?"),
        ('library = "troch"', "subjects.a: unknown library 'troch'; did you mean 'torch'?"),
        ('version = "1"', "subjects.a: needs 'command', or 'library'"),
        ('library = "torch"\nversion = 2.1', "subjects.a: version: expected a string"),
        ('library = "torch"\nversion = "2"\npath = "."', "subjects.a: has 'version' and 'path'; keep one"),
        ('library = "torch"\ngit = "."', "subjects.a: 'git' and 'rev' go together"),
        ('library = "torch"\ngit = "."\nrev = "--all"', "subjects.a: rev: '--all' is not a git revision"),
        ('library = "torch"\nconda = ["other::x"]', "subjects.a: conda: 'other::x' is not a package of conda-forge"),
        ('library = "numpy"\nmodes = ["plain"]', "subjects.a: modes: numpy has no plain mode"),
        ('library = "tenferro"\npython = "python"', "subjects.a: python: tenferro is not a Python library"),
        ('command = "worker"', "subjects.a: command: expected a list"),
        ("command = []", "subjects.a: command: is empty"),
    ],
)
def test_bad_entry_names_the_file_and_the_place(fresh, entry, message):
    write_entries(fresh, f"[subjects.a]\n{entry}")
    assert f"assay.toml: {message}" in fresh("doctor", status=2).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "must start with 'assay_subjects = 1'"),
        (b"assay_subjects = 2", "is in format 2"),
        ("assay_subjects = 1".encode("utf-16"), "is UTF-16"),
    ],
)
def test_unreadable_file_says_why(fresh, content, message):
    (fresh.folder / "assay.toml").write_bytes(content)
    assert f"assay.toml: {message}" in fresh("doctor", status=2).stderr


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (fake_entry("segfault", "--at", "start"), "SIGSEGV (Segmentation fault). It printed:\nlast words"),
        (fake_entry("not-json", "--at", "start"), "broke the protocol"),
        (fake_entry("future-protocol"), "it speaks version 2"),
        ('[subjects.fake]\ncommand = ["no-such-worker"]', "cannot find the program 'no-such-worker'"),
        (f'[subjects.fake]\nlibrary = "jax"\npython = "{sys.executable}"', "No module named 'jax'"),
    ],
    ids=["crash", "rubbish", "protocol", "no-program", "no-library"],
)
def test_worker_that_cannot_start_says_why(fresh, entry, message):
    write_entries(fresh, entry)
    errors = fresh("doctor", "fake", status=3).stderr
    assert errors.startswith("assay: cannot start fake: ")
    assert message in errors


def test_bad_timeout_is_bad_input(fresh):
    write_entries(fresh, fake_entry("none"))
    fresh.environment["ASSAY_TIMEOUT"] = "5m"
    assert "ASSAY_TIMEOUT: expected a positive number" in fresh("doctor", "fake", status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_no_process_outlives_assay(fresh, number):
    write_entries(fresh, fake_entry("hang", "--at", "start", "--pid-file", "pids"))
    # A test run in the background inherits an ignored SIGINT.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with fresh.start("doctor", "fake", **options) as process:
        try:
            wait_until((fresh.folder / "pids").exists)
            pids = (fresh.folder / "pids").read_text().split()
            assert [is_running(pid) for pid in pids] == [True] * 4
        finally:
            # The whole group, as a terminal does.
            os.killpg(process.pid, number)
    assert process.returncode == -number
    wait_until(lambda: not any(map(is_running, pids)))
