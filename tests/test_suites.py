"""The built-in suites, upstream's permutation patterns, and a native kernel as a column."""

import importlib
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from bench_helpers import assert_checked, assert_invalid, assert_verified, really_timed, results, spy_on_numpy, write
from conftest import Assay
from subject_helpers import ROOT
from tracer_helpers import evaluate

import assay as tracer

UPSTREAM = ROOT.parent / "shared" / "upstream" / "tenferro-benchmark"
SMALLEST = (
    "dmrg/heisenberg_n4_chi4_complex,tebd/imaginary_n4_chi4,mpo/n6_chi2,trg/chi2,orders/rank6_hostile,gates/n6_complex,"
    "transfer/n2_complex,kalman/n2,ode/n2,descent/n2,mlp/width4,attention/length4,variational/n4_chi2_complex,"
    "low_rank/n4_chi2_complex"
)
TRACER = [sys.executable, "-m", "assay.trace"]
PATTERN = {
    "id": "turn",
    "dtype": "f64",
    "shape": [2, 3, 4],
    "perm": [2, 0, 1],
    "src_layout": {"kind": "col_major"},
    "dst_layout": {"kind": "col_major"},
}


def patterns(assay, *entries):
    return write(assay, "data/instances/patterns.json", {"version": 1, "index_base": 0, "patterns": entries})


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    assay = Assay(Path(os.environ["ASSAY_BUILD"]) / "assay", tmp_path_factory.mktemp("listing"))
    return assay.json("bench", "--list")["workloads"]


def test_every_regime_has_entries_quick_ones_and_a_line_in_the_manual(assay, workloads):
    regimes = Counter(each["regime"] for each in workloads if each["regime"])
    assert regimes.total() >= 100
    assert (
        set(regimes)
        == {each["regime"] for each in workloads if each["quick"]}
        == {
            "sweeps",
            "permutations",
            "small",
            "training",
        }
    )
    assert len(assay.json("bench", "small", "--list")["workloads"]) == regimes["small"]
    manual = (ROOT / "docs" / "suites.md").read_text()
    assert all(f"| `{each['name'].partition('/')[0]}` |" in manual for each in workloads)


def test_the_smallest_entry_of_each_suite_agrees_with_the_reference(assay):
    found = results(assay, SMALLEST, "--check", "--on", "tenferro,torch")
    assert len(found) == 2 * len(SMALLEST.split(","))
    for each in found:
        assert (each["problem"], each["verification"]["basis"]) == (None, "wide"), each


def test_a_small_entry_of_each_deep_or_lone_suite_is_verified(assay):
    names = "ctmrg/d2_chi8_steps2,tdvp/n6_chi4,control/steps1_complex,linalg/qr_n16_complex,transposes/matrix_n128"
    found = results(assay, names, "--check", "--on", "torch")
    assert len(found) == len(names.split(","))
    assert_checked(found)


def test_depth_op_count_and_size_each_have_ladders(workloads):
    rungs = defaultdict(set)
    for each in workloads:
        name = each["name"]
        for number in re.finditer(r"\d+", name):
            rungs[f"{name[: number.start()]}*{name[number.end() :]}"].add(int(number[0]))
    ladders = {name for name, found in rungs.items() if len(found) >= 3 and max(found) >= 8 * min(found)}
    assert ladders >= {
        "mlp/layers*",
        "control/steps*",
        "control/steps*_complex",
        "variational/n*_chi8",
        "einsum/mps_inner_n*_chi8",
        "ctmrg/d2_chi8_steps*",
        "ctmrg/d3_chi*_steps2",
        "tdvp/n12_chi*",
    }
    assert rungs["dmrg/ising_n16_chi*"] == {16, 64, 256}


@pytest.fixture
def ctmrg(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "workloads")
    return importlib.import_module("ctmrg")


def test_ctmrg_finds_onsagers_correlation(assay, ctmrg):
    # The squared amplitudes of this PEPS are the Boltzmann weights of the Ising model with the coupling k.
    k = 0.2
    half = np.array([[1, 1], [1, -1]]) * np.sqrt([np.cosh(k / 2), np.sinh(k / 2)])
    site = np.einsum("su,sr,sd,sl->surdl", half, half, half, half)
    zz = np.diag([1.0, -1, -1, 1]).reshape(2, 2, 2, 2)
    # The derivative of Onsager's ln Z by k is twice the correlation of neighbours.
    cosines = np.cos(2 * np.pi * np.arange(64) / 64)
    both, c, s = cosines[:, None] + cosines, np.cosh(2 * k), np.sinh(2 * k)
    exact = ((4 * c * s - 2 * c * both) / (c * c - s * both)).mean() / 4
    found = evaluate(assay, tracer.trace(ctmrg.energy, site, zz, 4, 10).json)["out"]
    assert found == pytest.approx(exact, abs=1e-7)


@pytest.mark.parametrize("sites", [4, 6, 8, 10, 12, 14, 16])
def test_the_expected_heisenberg_energies_are_exact(assay, sites):
    def apply(state):
        swapped = sum(state.reshape(2**i, 2, 2, -1).swapaxes(1, 2).ravel() for i in range(sites - 1))
        return swapped / 2 - (sites - 1) / 4 * state

    basis = np.random.default_rng(0).normal(size=(1, 2**sites))
    basis /= np.linalg.norm(basis)
    for _ in range(min(2 * sites, 2**sites - 1) + 3 * (sites - 4)):
        new = apply(basis[-1])
        for _ in range(2):
            new -= basis @ new @ basis
        basis = np.vstack([basis, new / np.linalg.norm(new)])
    exact = np.linalg.eigvalsh(basis @ np.array([apply(each) for each in basis]).T)[0]
    listing = subprocess.check_output([*TRACER, "--list", ROOT / "workloads" / "dmrg.py"])
    (entry,) = (
        each
        for each in json.loads(listing)["workloads"]
        if each["name"] == f"dmrg/heisenberg_n{sites}_chi{2 ** (sites // 2)}"
    )
    assert entry["expect"]["energy"]["value"] == pytest.approx(exact, abs=1e-10)


def spy_on_spectra(assay):
    spy_on_numpy(
        assay,
        "import numpy.linalg as L\nsvd = L.svd\n"
        "def logged(a, **options):\n    result = svd(a, **options)\n"
        "    print(result[1].tolist(), file=open('spectra', 'a'))\n    return result\nL.svd = logged\n",
    )


def spectra_cut_at(assay, chi, workload):
    write(assay, "spectra", "")
    assay("bench", workload, "--check", "--on", "spy", status=None)
    return [s for s in map(json.loads, (assay.folder / "spectra").read_text().splitlines()) if len(s) > chi]


def test_no_workload_cuts_inside_a_multiplet(assay, workloads):
    spy_on_spectra(assay)
    # The other sweeps keep every singular value, and a random matrix has no multiplet.
    names = [each["name"] for each in workloads if each["name"].startswith(("dmrg/ising", "trg/", "mpo/", "tdvp/"))]
    for name in (each for each in names if "complex" not in each and "n16" not in each):
        chi = int(name.rpartition("chi")[2])
        cut = spectra_cut_at(assay, chi, name)
        assert cut, name
        # A singular value whose square is below rounding carries no weight.
        assert all(s[chi - 1] - s[chi] > 1e-4 * s[chi] or s[chi] < 1e-8 * s[0] for s in cut), name


# NumPy has no gradients, so it gets the energy alone. Fewer steps make the first of the same cuts.
@pytest.mark.parametrize(
    ("bond", "chi", "steps", "dtype"),
    [
        (2, 8, 16, "float64"),
        *((3, chi, 2, "float64") for chi in (4, 8, 16, 32)),
        (3, 8, 1, "complex128"),
        (3, 16, 2, "complex128"),
    ],
)
def test_ctmrg_cuts_inside_no_multiplet(assay, ctmrg, bond, chi, steps, dtype):
    spy_on_spectra(assay)
    site = ctmrg.random_site(bond, dtype)
    tracer.trace(ctmrg.energy, site, ctmrg.COUPLING, chi, steps, checks=["value"]).save(assay.folder / "energy.json")
    cut = spectra_cut_at(assay, chi, "energy.json")
    assert len(cut) >= steps
    assert all(s[chi - 1] - s[chi] > 1e-4 * s[chi] > 1e-12 * s[0] for s in cut)


@pytest.mark.parametrize("strides", [None, [12, 4, 1]])
def test_a_pattern_moves_the_bytes_that_upstreams_column_major_form_does(assay, strides):
    spy_on_numpy(
        assay,
        "import numpy as np\nturn = np.transpose\n"
        "def logged(*a, **k):\n    result = turn(*a, **k)\n    np.save('moved', np.array(result, order='C').ravel())\n"
        "    return result\nnp.transpose = np.permute_dims = logged\n",
    )
    layout = {"kind": "explicit_strides", "strides": strides} if strides else {"kind": "col_major"}
    results(assay, patterns(assay, {**PATTERN, "src_layout": layout}), "--check", "--on", "spy")
    source = np.lib.stride_tricks.as_strided(np.arange(1.0, 25), (2, 3, 4), [8 * s for s in strides or [1, 2, 6]])
    assert np.load(assay.folder / "moved.npy").tolist() == source.transpose(2, 0, 1).ravel("F").tolist()


def test_the_identity_pattern_still_moves_its_bytes(assay):
    results(assay, patterns(assay, {**PATTERN, "perm": [0, 1, 2]}), "--on", "numpy,numpy", "--quick")
    (run,) = assay.folder.glob("assay-record/runs/*/run.json")
    assert json.loads(run.read_text())["measurements"][0]["bytes"] == 2 * 24 * 8


@really_timed
def test_a_pattern_beyond_the_memory_limit_is_a_row(assay):
    patterns(assay, PATTERN, {**PATTERN, "id": "huge", "shape": [1024, 1024, 512]}, {**PATTERN, "id": "unused"})
    file = write(
        assay, "p.yaml", "schema_version: 1\nproblems:\n  source: data/instances/patterns.json\n  include: [turn, huge]"
    )
    small, huge = results(assay, file, "--on", "numpy,numpy", "--quick", "--memory-limit", 1)
    assert_verified([small])
    assert_invalid(huge, "out of memory: it needs 8.59 GB")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"perm": [0, 0, 1]}, "turn: perm: must have each of the 3 axes once"),
        ({"src_layout": {"kind": "explicit_strides", "strides": [1, 4, 12]}}, "src_layout: the strides leave gaps"),
        ({"dtype": "f46"}, "unknown dtype 'f46'"),
    ],
)
def test_a_bad_pattern_gets_one_message(assay, change, message):
    assert message in assay("bench", patterns(assay, {**PATTERN, **change}), "--on", "numpy,numpy", status=2).stderr


@pytest.mark.skipif(not UPSTREAM.is_dir(), reason="../shared/upstream/tenferro-benchmark is absent")
def test_upstreams_suites_are_read_unchanged(assay):
    assert len(assay.json("bench", UPSTREAM / "permutation.yaml", "--list")["workloads"]) == 10
    assert len(assay.json("bench", UPSTREAM / "einsum.yaml", "--list")["workloads"]) == 19


def compiled(assay, source):
    prefix = ROOT / os.get_exec_path()[0]
    (compiler,) = prefix.glob("*-linux-gnu-cc")
    command = [compiler, "-shared", "-fPIC", "-I", ROOT / "workers/native", "-xc", "-", "-o", assay.folder / "gemm.so"]
    subprocess.run([*command, f"-L{prefix.parent}/lib", "-l:libopenblas.so.0"], input=source, text=True, check=True)
    return "--kernel", "gemm.so:gemm"


@really_timed
def test_openblas_is_a_column(assay):
    kernel = compiled(assay, (ROOT / "examples" / "openblas_gemm.c").read_text())
    found = results(assay, "gemm/n32,gemm/n32_complex", *kernel, "--on", "numpy", "--quick")
    assert [each["subject"] for each in found] == ["gemm.so:gemm"] * 2
    assert_verified(found)


def test_a_kernel_that_works_only_in_its_first_calls_is_caught(assay):
    source = (ROOT / "examples" / "openblas_gemm.c").read_text()
    lazy = source.replace("ASSAY_KERNEL(gemm) {", "ASSAY_KERNEL(gemm) { static int calls; if (++calls > 3) return 0;")
    (result,) = results(assay, "gemm/n32", *compiled(assay, lazy), "--on", "numpy", "--quick", status=1)
    assert_invalid(result, "gemm.so:gemm: wrong")
