"""The built-in suites, upstream's permutation patterns, and a native kernel as a column."""

import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from bench_helpers import assert_invalid, assert_verified, really_timed, results, spy_on_numpy, write
from subject_helpers import ROOT

UPSTREAM = ROOT.parent / "shared" / "upstream" / "tenferro-benchmark"
SMALLEST = (
    "dmrg/heisenberg_n4_chi4_complex,tebd/imaginary_n4_chi4,mpo/n6_chi2,trg/chi2,orders/rank6_hostile,gates/n6_complex,"
    "transfer/n2_complex,kalman/n2,ode/n2,descent/n2,mlp/width4,attention/length4,variational/n4_chi2_complex,"
    "low_rank/n4_chi2_complex"
)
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


def test_every_regime_has_entries_quick_ones_and_a_line_in_the_manual(assay):
    workloads = assay.json("bench", "--list")["workloads"]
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
    listing = subprocess.check_output([sys.executable, "-m", "assay.trace", "--list", ROOT / "workloads" / "dmrg.py"])
    (entry,) = (
        each for each in json.loads(listing)["workloads"] if each["name"].endswith(f"g_n{sites}_chi{2 ** (sites // 2)}")
    )
    assert entry["expect"]["energy"]["value"] == pytest.approx(exact, abs=1e-10)


def test_no_workload_cuts_inside_a_multiplet(assay):
    spy_on_numpy(
        assay,
        "import numpy.linalg as L\nsvd = L.svd\n"
        "def logged(a, **options):\n    result = svd(a, **options)\n"
        "    print(result[1].tolist(), file=open('spectra', 'a'))\n    return result\nL.svd = logged\n",
    )
    # The other sweeps keep every singular value, and a random matrix has no multiplet.
    workloads = assay.json("bench", "dmrg,trg,mpo", "--list")["workloads"]
    names = [each["name"] for each in workloads if "heisenberg" not in each["name"] and "complex" not in each["name"]]
    for name in (each for each in names if "n16" not in each):
        chi = int(name.rpartition("chi")[2])
        write(assay, "spectra", "")
        assay("bench", name, "--check", "--on", "spy", status=None)
        cut = [s for s in map(json.loads, (assay.folder / "spectra").read_text().splitlines()) if len(s) > chi]
        assert cut, name
        # A singular value whose square is below rounding carries no weight.
        assert all(s[chi - 1] - s[chi] > 1e-4 * s[chi] or s[chi] < 1e-8 * s[0] for s in cut), name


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
