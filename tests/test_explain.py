"""`assay explain`. Planted slowdowns run on a modelled clock, so no test depends on the machine's speed."""

import json
import os
import shutil
from xml.etree import ElementTree

import pytest
from bench_helpers import negation, plant, really_timed, write
from explain_helpers import plant_slowdown, shares_of
from subject_helpers import write_entries

AUTODIFF = {"autodiff-recording", "autodiff-graph", "autodiff-kernels"}
CAUSES = {"dispatch", "gemm", "layout", "fusion", "factorisation", "allocation", "elementwise", "threading", *AUTODIFF}
MIXED = """
import assay

def step(x, a, t):
    q, _ = assay.qr(x @ a + x)
    y = assay.einsum("ijk,kj->ji", t, q).permute(1, 0).contiguous()
    return (y * q + x).tanh()

def run(x, a, t):
    return assay.loop(5, step, x, a, t).sum()

assay.workload(NAME, run, assay.normal((24, 24)), assay.normal((24, 24)), assay.normal((24, 24, 24)))
"""


def mixed(assay, name="mixed"):
    return write(assay, "mixed.py", MIXED.replace("NAME", repr(name)))


@pytest.mark.parametrize("cause", sorted(CAUSES - AUTODIFF - {"threading"}))
def test_a_planted_cause_gets_the_whole_gap(assay, cause):
    reply = assay.json("explain", mixed(assay), *plant_slowdown(assay.folder, cause, 1), "--quick")
    shares = shares_of(reply)
    assert set(shares) == CAUSES | {"unexplained"}
    assert shares == pytest.approx({name: float(name == cause) for name in shares}, abs=0.03)
    assert reply["explanations"][0]["sentence"].startswith("slowed is 2.00 times slower than sound on mixed; ")


def test_a_rare_op_beside_a_long_loop_and_an_op_with_short_axes_count_once(assay):
    function = "lambda a, v: (assay.cross(a, a.exp()).sum(), assay.loop(15000, lambda s: (s * 0.5).tanh(), v))"
    write(
        assay,
        "long.py",
        f"import assay\nassay.workload('w', {function}, assay.normal((9**5, 3)), assay.normal((5, 5)))",
    )
    shares = shares_of(assay.json("explain", "long.py", *plant_slowdown(assay.folder, "elementwise", 1), "--quick"))
    # Four of the loop's 25 elements are left at tiny sizes.
    assert shares == pytest.approx({**dict.fromkeys(shares, 0), "elementwise": 0.91, "dispatch": 0.09}, abs=0.03)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_gap_that_one_thread_does_not_have_is_threading(assay):
    on = plant_slowdown(assay.folder, "threading", 1)
    assert shares_of(assay.json("explain", mixed(assay), *on, "--quick", "--threads", 2))["threading"] == 1


def test_the_result_names_the_op_and_keeps_it_as_a_workload(assay):
    name = '<b>&"x" | y'
    on = plant_slowdown(assay.folder, "factorisation", 1)
    reply = assay.json("explain", mixed(assay, name), "--on", "sound,slowed", "--quick")
    (explanation,) = reply["explanations"]
    assert explanation["sentence"] == (
        f"sound is 2.00 times faster than slowed on {name}; 100% is factorisation, nearly all in qr of float64 24×24."
    )
    folder = assay.folder / reply["run"]
    smallest = folder / explanation["smallest"]["file"]
    assert [each["op"] for each in json.loads(smallest.read_text())["ops"]] == ["qr"]
    assert assay.json("bench", smallest, *on, "--quick")["results"][0]["verdict"] == "slower"
    assert "factorisation" in "".join(ElementTree.parse(folder / "gaps/1/causes.svg").getroot().itertext())
    assert "<b>" not in (folder / "report.md").read_text()


def test_without_a_gap_it_says_so_and_stops(assay):
    process = assay("explain", mixed(assay), *plant_slowdown(assay.folder, "gemm", 0), "--quick")
    assert "There is no gap to explain" in process.stdout
    assert "experiments" not in process.stderr


def test_a_wrong_output_is_not_explained(assay):
    reply = assay.json("explain", negation(assay), *plant(assay, a=("wrong", 2), b=("none", 1)), "--quick", status=1)
    assert (reply["causes"], reply["results"][0]["verdict"]) == ([], "invalid")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--on numpy", "two subjects"), ("--on numpy,torch,jax", "two subjects"), ("--on a,b", "unknown subject")],
)
def test_bad_usage_is_refused(assay, arguments, message):
    assert message in assay("explain", "tebd", *arguments.split(), status=2).stderr


@really_timed
def test_every_experiment_of_a_training_step_runs_on_real_libraries(assay):
    # JAX's clock runs fast, so that there is a gap to explain whatever the noise.
    write(assay, "clock/sitecustomize.py", "import time\ntime.perf_counter = lambda: 100 * time.monotonic()")
    write_entries(assay, f'[subjects.slow]\nlibrary = "jax"\nenv.PYTHONPATH = "{assay.folder}/clock"')
    reply = assay.json("explain", "low_rank/n32_chi16", "--on", "slow,tenferro", "--quick", "--restarts", 4)
    (explanation,) = reply["explanations"]
    assert {each["name"]: each["problem"] for each in explanation["experiments"] if each["problem"]} == {}
    names = {each["name"] for each in explanation["experiments"]}
    assert {"primal", "tiny", "products", "factorisations", "whole, on single elements", "gradients of ops"} <= names
    assert any(op["op"].startswith("svd") and op["gradient_seconds"] for op in explanation["ops"])


def test_a_profile_has_a_flame_graph_or_says_why_not(assay):
    on = plant_slowdown(assay.folder, "gemm", 1)
    reply = assay.json("explain", mixed(assay), *on, "--restarts", 3)
    profile = reply["explanations"][0]["profiles"][0]
    if not shutil.which("perf"):
        assert "perf is not installed" in profile["problem"]
    elif profile["problem"]:
        pytest.skip(profile["problem"])
    else:
        assert profile["samples"] > 0
        graph = ElementTree.parse(assay.folder / reply["run"] / profile["flame_graph"])
        assert "slowed on mixed" in "".join(graph.getroot().itertext())
