"""The choices that a library has in sorting, scattering and 8-bit formats, and what it may not choose."""

import mpmath
import numpy as np
import pytest
from case_helpers import assert_digits, case, save, step, tensor, truth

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


def test_label_smoothing_keeps_all_digits(assay):
    content = case({"x": [[1, 2, 4]]}, step("cross_entropy", "x t", "y", label_smoothing=0.3), checks=["value"])
    content["inputs"]["t"] = tensor([0], "int64")
    right = mpmath.log(sum(mpmath.exp(x) for x in (1, 2, 4))) - 1 - mpmath.mpf(0.3) * 4 / 3
    assert_digits(truth(assay, content)["value"]["y"], [right])


CLAMPED = """
import torch

def right(x, w, b):
    return torch.nn.functional.conv1d(x, w, b).clamp(min=-1)

def steep(x, w, b):
    return right(torch.stack([x[0], x[1] + 0.01 * (x[1] - x[1].detach())]), w, b)
"""


@pytest.mark.parametrize(("kernel", "grade"), [("right", "undecided"), ("steep", "wrong")])
def test_a_large_gradient_is_free_only_where_it_passes_through_a_nan(assay, kernel, grade):
    random = np.random.default_rng(0)
    x, w, b = (random.normal(size=shape).astype("float32") / 4 for shape in ((2, 16, 1500), (16, 16, 3), 16))
    x[0, 0, 700] = np.nan
    np.savez(assay.folder / "saved.npz", x=x, w=w, b=b)
    (assay.folder / "k.py").write_text(CLAMPED)
    content = case({}, step("conv1d", "x w b", "h"), step("clamp", "h", "y", min=-1), checks=["vjp"])
    content["inputs"] = {name: {"file": "saved.npz", "name": name} for name in "xwb"}
    found = assay.json("check", save(assay, content), "--on", "torch", "--kernel", f"k.py:{kernel}", status=None)
    assert found["results"][0]["grade"] == grade
