"""Shared by the suites that run in each library's own Python."""

import numpy as np
import pytest

from assay.testing import assert_correct

MATRIX = np.random.default_rng(0).normal(size=(4, 4))


def each_of(text):
    """Runs a test for each line, which is an expression."""
    return pytest.mark.parametrize("line", [line for line in text.splitlines() if line])


def assert_recorded(function, a):
    """The recording gives what the function does, and so it refuses anything else."""
    got = function(a * 1)
    assert assert_correct(got, function, a * 1).is_decided
    with pytest.raises(AssertionError):
        assert_correct(got * 2 + 1, function, a * 1)
