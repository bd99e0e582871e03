"""Cotangents that reach a backward rule as views."""

import itertools

import numpy as np
import pytest
from case_helpers import case, save, step

LAYOUTS = ["transposed", "strided", "offset", "expanded"]
X = np.arange(1.0, 25).reshape(2, 3, 4) / 10
# It repeats along the middle axis alone.
W = np.repeat(np.cos(X[:, :1]), 3, axis=1)

REPORTER = """
import torch

class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * x

    @staticmethod
    def backward(context, w):
        raise ValueError(f"strides {w.stride()} from {w.storage_offset()}")

k = Square.apply
"""


def viewed(layout, op="square", checks=("vjp",), w=W):
    content = case({"x": X}, step(op, "x", "y"), checks=list(checks), cotangent={"y": w})
    content["cotangent"]["y"]["layout"] = layout
    return content


def test_a_backward_rule_gets_each_view(assay):
    (assay.folder / "k.py").write_text(REPORTER)
    files = [save(assay, viewed(layout), f"{layout}.json") for layout in ["compact", *LAYOUTS]]
    results = assay.json("check", *files, "--kernel", "k.py:k", "--on", "torch", status=1)["results"]
    assert [each["reason"].partition("strides ")[2].partition(" (line")[0] for each in results] == [
        "(12, 4, 1) from 0",
        "(1, 2, 6) from 0",
        "(24, 8, 2) from 0",
        "(12, 4, 1) from 1",
        "(4, 0, 1) from 0",
    ]


def test_the_libraries_get_the_same_elements_in_every_view(assay):
    files = [
        save(assay, viewed(layout, op, ["vjp", "hvp"]), f"{layout}-{op}.json")
        for layout, op in zip(LAYOUTS, itertools.cycle(["sin", "exp"]))
    ]
    results = assay.json("check", *files, "--on", "torch,jax,tenferro,tenferro:compiled", status=None)["results"]
    assert [each["grade"] for each in results if ", after" not in each["case"]] == ["ok"] * 48


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (viewed("expanded", w=X), "cotangent.y: layout: the data of an expanded tensor must repeat"),
        (viewed("stridden"), "cotangent.y: layout: unknown layout 'stridden'"),
        (viewed("strided") | {"direction": {"x": viewed("strided")["cotangent"]["y"]}}, "unknown key 'layout'"),
        (viewed("strided") | {"inputs": {"x": viewed("expanded")["cotangent"]["y"]}}, "only a cotangent can be"),
    ],
)
def test_a_layout_that_cannot_be_made_is_refused(assay, content, message):
    assert message in assay("eval", save(assay, content), status=2).stderr
