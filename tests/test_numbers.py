"""Python numbers reach a library as numbers, wherever its function takes one."""

import json
import sys

import numpy as np
import pytest
from subject_helpers import ROOT

import assay as tracer

sys.path.insert(0, str(ROOT / "workers" / "python"))
from assay_worker.numpy_dialect import NumpyDialect
from assay_worker.torch_dialect import TorchDialect

NAMES = sorted({*NumpyDialect.number_operands, *TorchDialect.number_operands} - {"clamp", "where"})


def with_numbers(x):
    results = [tracer.op(name)(*pair) for name in NAMES for pair in ((x, 1.5), (2, x))]
    return [*results, tracer.where(x > 1, x, -np.inf), tracer.where(x > 1, -0.0, x), tracer.where(x > 1, 1.0, 2.0)]


@pytest.mark.parametrize(("dtype", "subjects"), [("float32", "torch,jax"), ("float64", "torch")])
def test_a_number_means_what_the_constant_does(assay, dtype, subjects):
    tracer.trace(with_numbers, np.array([0.7, 1.3], dtype), checks=["value"]).save(assay.folder / "case.json")
    assert {each["grade"] for each in assay.json("check", "case.json", "--on", subjects)["results"]} == {"ok"}


def attend(q, k, v):
    return (q @ k.mT / 2.0).softmax(1) @ v


def test_a_fault_that_needs_a_number_shows(assay):
    """torch.compile 2.14.1 takes this for attention over the last axis, but only if the scale is a number."""
    v = np.broadcast_to(np.float32([1, 2, 3])[:, None], (2, 2, 3, 4)).copy()
    traced = tracer.trace(attend, np.zeros_like(v), np.ones_like(v), v, checks=["value"])
    traced.save(assay.folder / "number.json")
    (assay.folder / "tensor.json").write_text(json.dumps(traced.json).replace('"number": true', '"number": false'))
    results = assay.json("check", "number.json", "tensor.json", "--on", "torch:compiled", status=1)["results"]
    assert [each["grade"] for each in results] == ["wrong", "ok"]
