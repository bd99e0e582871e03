"""A kernel that is quick only because it is wrong gets no ratio, from `bench` or from `time_kernel`."""

import numpy as np
import pytest
from bench_helpers import assert_invalid, assert_verified, results, write

from assay.testing import time_kernel

KERNELS = """import numpy as np
kept = {}
def right(x):
    return np.abs(x)
def kept_by_shape(x):
    return kept.setdefault(x.shape, np.abs(x)).copy()
def kept_by_address(x):
    return kept.setdefault(id(x), (x, np.abs(x)))[1].copy()
def in_place(x):
    return np.abs(x, out=x)
"""
WRONG = ["kept_by_shape", "kept_by_address", "in_place"]


def bench(assay, name, *options, status):
    file = write(assay, "w.py", 'import assay\nassay.workload("abs", lambda x: x.abs(), assay.normal((500,)))')
    kernel = f"--kernel={write(assay, 'k.py', KERNELS)}:{name}"
    return results(assay, file, kernel, "--on=numpy", *options, status=status)


def timed(name):
    kernels = {}
    exec(KERNELS, kernels)
    return time_kernel(kernels[name], kernels["right"], (np.linspace(-1, 2, 500),), seconds=0.01)


def test_the_right_one_is_timed(assay):
    assert_verified(bench(assay, "right", "--quick", status=0))
    assert timed("right").forward.ratio > 0


@pytest.mark.parametrize("name", WRONG)
def test_bench_fails_it(assay, name):
    (row,) = bench(assay, name, "--quick", status=1)
    assert_invalid(row, f"{name}: wrong")
    assert [each["problem"] is None for each in bench(assay, name, "--check", status=1)] == [False, True]


@pytest.mark.parametrize("name", WRONG)
def test_time_kernel_fails_it(name):
    with pytest.raises(AssertionError, match=r"the value is wrong|it changes x"):
        timed(name)
