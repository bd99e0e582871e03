"""`--device`. The tests at the end need a GPU. The others plant faults behind a mock of its driver."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import pytest
from bench_helpers import NEGATIONS, assert_invalid, assert_verified, negation, plant, results, write
from record_helpers import findings, runs_of
from subject_helpers import ROOT, write_entries

CASE = ROOT / "tests" / "cases" / "torch-det-singular.json"
CUDA = ("--device", "cuda")


def has_card():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


needs_card = pytest.mark.skipif(not has_card(), reason="there is no CUDA GPU")


@pytest.fixture
def mocked(assay):
    (compiler,) = Path(sys.prefix, "bin").glob("*-linux-gnu-cc")
    driver = assay.folder / "libcuda.so.1"
    subprocess.run([compiler, "-shared", "-fPIC", ROOT / "tests" / "mock_cuda.c", "-o", driver], check=True)
    assay.environment["LD_LIBRARY_PATH"] = assay.folder
    return assay


def last_run(assay):
    return json.loads((runs_of(assay)[-1] / "run.json").read_text())


@pytest.mark.parametrize(
    "command",
    [
        ["check", CASE, "--on", "torch", *CUDA],
        ["check", CASE, "--on", "jax+cuda@0.10.2:compiled"],
        ["verify", "tenferro", "--quick", *CUDA],
        ["bench", "gemm/n32", "--on", "torch,jax", "--device", "cuda-tf32"],
        ["fuzz", "--kernel", f"{ROOT}/examples/triton_add.py:add", "--like", "add", *CUDA],
    ],
)
def test_without_a_gpu_it_says_so_and_installs_nothing(fresh, command):
    fresh.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "there is no CUDA GPU" in fresh(*command, status=3).stderr
    assert not (fresh.folder / "cache" / "environments").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["torch", "--device", "gpu"], "unknown device 'gpu'"),
        (["numpy", *CUDA], "numpy runs on the CPU alone"),
        (["tenferro+cuda-tf32"], "tenferro has no TF32"),
    ],
)
def test_a_device_that_the_subject_lacks_is_bad_input(mocked, options, message):
    assert message in mocked("doctor", *options, status=2).stderr


def test_a_hidden_card_is_named(mocked):
    mocked.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "CUDA_VISIBLE_DEVICES" in mocked("doctor", "torch", *CUDA, status=3).stderr


@pytest.mark.parametrize(("library", "message"), [("torch", "built without CUDA"), ("jax", "cannot use CUDA")])
def test_a_build_for_the_cpu_never_passes_for_the_card(mocked, library, message):
    mocked("doctor", library)
    builds = Path(mocked.binary.parents[2], "environments").glob(f"{library}-*/conda-meta/*{library}*cpu*.json")
    python = next(builds).parents[1] / "bin" / "python"
    write_entries(mocked, f'[subjects.mine]\nlibrary = "{library}"\npython = "{python}"')
    assert message in mocked("doctor", "mine", *CUDA, status=3).stderr


def test_a_worker_that_ignores_the_device_is_refused(mocked):
    on = plant(mocked, a=("stays-on-cpu", 1e-3))
    assert "does not say that it runs on cuda" in mocked("doctor", *on, *CUDA, status=3).stderr


def test_the_card_is_in_the_profile_and_sets_the_limit(mocked):
    case = negation(mocked, [1.0] * 1000)
    # Reading and writing 16 kB in 2 ns is beyond any CPU's core, and within the caches of 108 multiprocessors.
    on = plant(mocked, a=("none", 2e-9), b=("none", 2e-9))
    assert_invalid(results(mocked, case, *on, "--quick", status=3)[0], "limit")
    on_cpu = last_run(mocked)["machine"]
    (result,) = results(mocked, case, *on, *CUDA, "--quick", "--record", "card")
    assert (result["subject"], result["verdict"]) == ("a+cuda", "on-par")
    run = json.loads(next(mocked.folder.glob("card/runs/*/run.json")).read_text())
    assert (run["machine"]["gpu"]["name"], run["machine"]["gpu"]["cuda"]) == ("Mock A100", "12.8")
    assert run["machine"]["gpu"]["memory_rate"] == pytest.approx(1555e9, rel=1e-3)
    assert run["measurements"][0]["flop_rate"] == pytest.approx(19.5e12, rel=1e-2)
    assert "gpu" not in on_cpu
    assert on_cpu["id"] != run["machine"]["id"]
    on = plant(mocked, a=("none", 2e-11), b=("none", 2e-9))
    assert_invalid(results(mocked, case, *on, *CUDA, "--quick", status=3)[0], "limit")


def test_a_finding_on_the_card_is_run_again_on_the_card(mocked):
    plant(mocked, a=("none", 2e-3), b=("none", 1e-3))
    results(mocked, negation(mocked), "--on", "a,b+cpu", *CUDA, "--restarts", 3)
    (gap,) = findings(mocked)
    assert mocked.json("repro", gap["id"], status=1)["subject"] == "a+cuda"
    assert [each.get("device") for each in last_run(mocked)["subjects"]] == ["cuda", None]


def test_an_error_on_the_card_spoils_no_later_case(mocked):
    on = plant(mocked, a=("spoilt-by-three", 1))
    both = write(mocked, "negations.py", NEGATIONS + 'assay.workload("four", lambda x: -x, assay.normal((4,)))')
    checked = mocked.json("check", both, *on, *CUDA, "--checks", "value", status=1)["results"]
    assert [each["grade"] for each in checked] == ["ok", "crashed", "ok"]
    timed = results(
        mocked, both, *plant(mocked, a=("spoilt-by-three", 1), b=("none", 1)), *CUDA, "--restarts", 3, status=1
    )
    assert [each["verdict"] for each in timed] == ["on-par", "invalid", "on-par"]


def test_the_device_is_never_ignored_for_want_of_a_subject(mocked):
    mocked("support", "numpy", "--op", "sin", "--output", "support.json")
    assert "--device needs the subjects" in mocked("support", "--check", "support.json", *CUDA, status=2).stderr


def test_a_gap_on_the_card_is_not_exported_as_the_cpu_s(mocked):
    plant(mocked, a=("none", 2e-3), b=("none", 1e-3))
    results(mocked, negation(mocked), "--on", "a,b", *CUDA, "--restarts", 3)
    (gap,) = findings(mocked)
    assert "for the CPU alone" in mocked("export", gap["id"]).stdout
    assert not list(mocked.folder.rglob("*.yaml"))


@needs_card
@pytest.mark.parametrize("subject", ["torch", "torch:compiled", "jax", "jax:compiled", "tenferro", "tenferro:compiled"])
def test_a_library_is_right_and_timed_on_a_card(assay, subject):
    assert assay.json("verify", subject, "--op", "matmul,exp", "--quick", *CUDA)["counts"]["ok"] > 0
    assert_verified(results(assay, "gemm/n32", "--on", f"{subject},torch+cpu", "--quick", *CUDA))


@needs_card
@pytest.mark.parametrize("subject", ["torch", "jax"])
def test_tf32_is_off_unless_asked_for(assay, subject):
    hunt = ["fuzz", "--on", subject, "--op", "matmul", "--dtype", "float32", "--cases", 100, "--strict"]
    assay(*hunt, *CUDA)
    assay(*hunt, "--device", "cuda-tf32", status=1)


@needs_card
def test_a_triton_kernel_runs_on_a_card(assay):
    kernel = f"{ROOT}/examples/triton_add.py:add"
    assert assay.json("fuzz", "--kernel", kernel, "--like", "add", "--cases", 20, *CUDA)["counts"]["ok"] > 0
