"""Checks for pytest and for notebooks. docs/testing.md is the manual."""

from ._hunting import Coverage, Hunt, check_kernel
from ._recording.agreement import Verdict
from ._single import Ratio, Timing, assert_correct, time_kernel

__all__ = ["Coverage", "Hunt", "Ratio", "Timing", "Verdict", "assert_correct", "check_kernel", "time_kernel"]
