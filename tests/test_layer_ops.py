"""The choices that a library has in sorting, scattering and 8-bit formats, and what it may not choose."""

import pytest
from case_helpers import case, save, step, tensor

KERNELS = """
import numpy as np

def last_of_ties(x):
    return x.size - 1 - np.argsort(x[::-1], kind="stable")

def repeats_a_place(x):
    return np.array([1, 1, 0, 3])

def smallest_last(x):
    return np.array([2, 0, 3, 1])
"""


@pytest.mark.parametrize(
    ("kernel", "grade"), [("last_of_ties", "ok"), ("repeats_a_place", "wrong"), ("smallest_last", "wrong")]
)
def test_tied_elements_may_come_in_any_order(assay, kernel, grade):
    (assay.folder / "k.py").write_text(KERNELS)
    file = save(assay, case({"x": [2, 1, 2, 3]}, step("argsort", "x", "y"), checks=["value"]))
    (result,) = assay.json("check", file, "--kernel", f"k.py:{kernel}", status=None)["results"]
    assert result["grade"] == grade


@pytest.mark.parametrize(
    ("dtype", "rounded"),
    [("float8_e4m3fn", [0.3125, 16, 20, 448, 2**-9]), ("float8_e5m2", [0.3125, 16, 20, 448, 2**-9])],
)
def test_float8_rounds_to_the_nearest_and_ties_to_even(assay, dtype, rounded):
    steps = step("to", "x", "small", dtype=dtype), step("to", "small", "y", dtype="float64")
    file = save(assay, case({"x": [0.3, 17, 19, 450, 0.002]}, *steps, checks=["value"]))
    (result,) = assay.json("eval", file)["results"]
    assert list(map(float, result["values"]["y"]["data"])) == rounded
    assay("check", file, "--on", "torch")


def test_simpler_ops_stand_in_for_a_layer_only_among_other_ops(assay):
    inputs = {"x": [[1, 2], [3, 5]], "w": [[1, -1], [2, 4]]}
    alone = save(assay, case(inputs, step("linear", "x w", "y"), checks=["value"]))
    assert assay.json("check", alone, "--on", "numpy", status=3)["results"][0]["grade"] == "unsupported"
    among = save(assay, case(inputs, step("linear", "x w", "h"), step("sin", "h", "y"), checks=["value"]))
    assert "simpler ops stood in for linear" in assay("check", among, "--on", "numpy").stdout


def test_numpy_adds_what_meets_at_an_index(assay):
    content = case({"x": [1, 2], "s": [3, 4, 5]}, step("index_add", "x i s", "y", dim=0), checks=["value"])
    content["inputs"]["i"] = tensor([1, 0, 1], "int64")
    assert assay.json("check", save(assay, content), "--on", "numpy")["results"][0]["grade"] == "ok"
