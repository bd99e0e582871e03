"""A kernel that is quick only because it skips the work gets no ratio, from `bench` or from `time_kernel`."""

import numpy as np
import pytest
from bench_helpers import assert_invalid, assert_verified, results, write

from assay.testing import time_kernel

KERNELS = """import time
import numpy as np
kept = {}
def right(x):
    return np.abs(x)
def kept_by_shape(x):
    return kept.setdefault(x.shape, np.abs(x)).copy()
def kept_by_address(x):
    return kept.setdefault(id(x), (x, np.abs(x)))[1].copy()
def in_place(x):
    return np.abs(x, out=x)
def looked_up(x):
    if x.tobytes() not in kept:
        time.sleep(0.1)
        kept[x.tobytes()] = np.abs(x)
    return kept[x.tobytes()].copy()
"""
WRONG = ["kept_by_shape", "kept_by_address", "in_place"]


def bench(assay, name, *options, status, x="assay.normal((500,))"):
    file = write(assay, "w.py", f'import assay, numpy\nassay.workload("abs", lambda x: x.abs(), {x})')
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


def test_bench_fails_a_kept_result_of_integers(assay):
    (row,) = bench(assay, "kept_by_shape", "--quick", status=1, x="numpy.arange(-9, 99)")
    assert_invalid(row, "kept_by_shape: wrong")


@pytest.mark.parametrize(
    ("like", "x"),
    [(np.sum, np.linspace(-1, 2, 36)), (np.trace, np.linspace(-1, 2, 36).reshape(6, 6)), (np.abs, np.arange(-9, 99))],
)
def test_time_kernel_fails_a_kept_sum_and_a_kept_result_of_integers(like, x):
    kept = {}
    assert time_kernel(like, lambda x: like(x), (x,), seconds=0.01).forward.ratio > 0
    with pytest.raises(AssertionError, match="the value is wrong"):
        time_kernel(lambda x: kept.setdefault(0, like(x)), lambda x: like(x), (x,), seconds=0.01)


def test_a_kernel_that_rightly_looks_its_result_up_is_not_timed(assay):
    (row,) = bench(assay, "looked_up", "--quick", status=3)
    assert_invalid(row, "looked_up: it keeps work between calls")
    with pytest.raises(RuntimeError, match="it keeps work between calls"):
        timed("looked_up")
