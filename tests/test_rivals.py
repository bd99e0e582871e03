"""The workers of the rivals. Most of them take minutes to install, so they run only with ASSAY_TEST_RIVALS=1."""

import os
import re
import tomllib

import numpy as np
import pytest
from case_helpers import case, save, step
from subject_helpers import ROOT

slow = pytest.mark.skipif(os.environ.get("ASSAY_TEST_RIVALS") != "1", reason="needs ASSAY_TEST_RIVALS=1")
RIVALS = ["tblis", *(pytest.param(name, marks=slow) for name in ("faer", "hptt", "julia"))]
ENTRIES = {
    "faer": "gemm/n32 gemm/n32_complex kalman/n4 linalg/svdvals_n16 linalg/eigvalsh_n16 linalg/solve_n16 "
    "linalg/cholesky_n16 linalg/inv_n16 linalg/qr_n16 linalg/solve_n16_complex linalg/qr_n16_complex",
    "hptt": "transposes/matrix_n128 transposes/matrix_n512 transposes/matrix_n512_complex transposes/rank3_cyclic "
    "transposes/rank4_inner_swap transposes/rank4_reversed transposes/rank4_reversed_single "
    "transposes/rank5_two_sites transposes/rank6_scattered transposes/rank8_scattered_complex",
    "julia": "dmrg/heisenberg_n4_chi4 dmrg/heisenberg_n8_chi16 tebd/n4_chi4 mpo/n6_chi2 trg/chi4_complex gates/n6 "
    "orders/rank6_hostile einsum/batched_64x32 kalman/n4 transfer/n4_complex ode/n2 linalg/qr_n16",
    "tblis": "einsum/batched_64x32 einsum/mps_inner_n24_chi64 gemm/n32 gemm/n32_complex orders/rank6_friendly "
    "orders/rank6_hostile orders/rank8_hostile orders/rank8_hostile_complex transposes/matrix_n128 "
    "transposes/rank8_scattered_complex",
}


def sample(*shape):
    real, imaginary = np.random.default_rng(shape).normal(size=(2, *shape))
    return real + 1j * imaginary


def grade(assay, rival, inputs, *steps):
    content = case(inputs, *steps, checks=["value"])
    (result,) = assay.json("check", save(assay, content), "--on", rival, status=None)["results"]
    return result["grade"]


@pytest.mark.parametrize("name", ["faer", "hptt"])
def test_a_crate_locks_and_pins_the_default_version(name):
    crate = ROOT / "workers" / name
    locked = {each["name"]: each["version"] for each in tomllib.loads((crate / "Cargo.lock").read_text())["package"]}
    assert re.search(rf'^{name} = .*"={re.escape(locked[name])}"', (crate / "Cargo.toml").read_text(), re.MULTILINE)
    assert tomllib.loads((ROOT / "workers/subjects.toml").read_text())["libraries"][name]["version"] == locked[name]


@pytest.mark.parametrize("rival", RIVALS)
def test_each_keeps_the_protocol(assay, rival):
    outcomes = {each["check"]: each["outcome"] for each in assay.json("conform", rival)["checks"]}
    assert "failed" not in outcomes.values()
    assert outcomes["op-names"] == outcomes["timing"] == "passed"


@pytest.mark.parametrize("rival", RIVALS)
def test_each_has_ten_verified_entries(assay, rival):
    entries = ENTRIES[rival].split()
    results = assay.json("bench", ",".join(entries), "--check", "--on", f"{rival},numpy")["results"]
    verified = {each["workload"] for each in results if each["subject"] == rival and each["problem"] is None}
    assert verified == set(entries)
    assert len(verified) >= 10


@pytest.mark.parametrize("rival", RIVALS)
def test_each_transposes_and_declines_an_op_that_it_lacks(assay, rival):
    inputs = {"a": sample(3, 5)}
    assert grade(assay, rival, inputs, step("transpose", "a", "y", dim0=0, dim1=1)) == "ok"
    assert grade(assay, rival, {"a": [0.5]}, step("erfinv", "a", "y")) == "unsupported"


@pytest.mark.parametrize("rival", ["tblis", pytest.param("julia", marks=slow)])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [("iij,jk->ki", [(3, 3, 2), (2, 4)]), ("ijx,bjk->kbi", [(2, 3, 4), (5, 3, 2)]), (",ij->ji", [(), (2, 3)])],
)
def test_einsum_takes_diagonals_lone_labels_and_scalars(assay, rival, equation, shapes):
    inputs = {"a": sample(*shapes[0]), "b": sample(*shapes[1])}
    assert grade(assay, rival, inputs, step("einsum", "a b", "y", equation=equation)) == "ok"


@slow
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_julia_gives_the_same_in_both_layouts(assay, is_mirrored):
    steps = [
        step("add", "b row", "shifted"),
        step("solve", "a shifted", "x"),
        step("triu", "x", "upper", diagonal=1),
        step("matmul", "upper row", "product"),
        step("einsum", "x product", "outer", equation="ij,k->jki"),
        step("sum", "outer", "z", dim=[1]),
        step("reshape", "z", "y", shape=[2, 6]) if is_mirrored else step("neg", "z", "y"),
    ]
    assert grade(assay, "julia", {"a": sample(3, 3), "b": sample(3, 4), "row": sample(4)}, *steps) == "ok"


@slow
@pytest.mark.parametrize("rival", ["faer", "julia"])
def test_an_indefinite_matrix_is_no_crash(assay, rival):
    assert grade(assay, rival, {"a": [[1.0, 2], [2, 1]]}, step("cholesky", "a", "y")) in ("ok", "undecided", "vacuous")


@slow
def test_hptt_is_not_given_what_would_end_its_process(assay):
    assert grade(assay, "hptt", {"a": np.zeros((0, 2))}, step("permute", "a", "y", dims=[1, 0])) == "unsupported"
