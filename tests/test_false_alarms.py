"""benchmarks/false_alarms.py, and the right kernels that it hunts in."""

import re
import shutil
import subprocess
import sys

import pytest
from subject_helpers import ROOT, interpreter_of

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture
def spoiled(assay):
    """A copy of the benchmark in which the backward rule of `sub` has lost its sign."""
    shutil.copy(BENCHMARKS / "false_alarms.py", assay.folder)
    source = shutil.copytree(BENCHMARKS / "right_kernels", assay.folder / "right_kernels") / "elementwise.py"
    source.write_text(source.read_text().replace("(g, -g)", "(g, g)"))
    return assay.folder


def compared_with_autograd(assay, folder):
    command = [interpreter_of(assay, "torch"), "-I", "-B", ROOT / "tests" / "against_autograd.py", folder]
    return subprocess.check_output(command, text=True)


def measure(assay, folder, *arguments):
    command = [sys.executable, folder / "false_alarms.py", *arguments]
    return subprocess.run(command, cwd=assay.folder, capture_output=True, text=True)


def test_every_kernel_agrees_with_autograd(assay):
    printed = compared_with_autograd(assay, BENCHMARKS)
    agreeing = re.fullmatch(r"(\d+) of \1 kernels agree\n", printed)
    assert agreeing, printed
    assert int(agreeing[1]) >= 60


def test_a_spoiled_backward_rule_differs_from_autograd_in_every_dtype(assay, spoiled):
    assert re.findall(r"(\w+) in torch", compared_with_autograd(assay, spoiled)) == ["sub"] * 6


def test_right_kernels_raise_no_alarm(assay):
    done = measure(assay, BENCHMARKS, "--only", "^softmax_online$", "--cases", "20", "--long", "0.2")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("0 false alarms in 20 cases of 1 kernels\n")


def test_a_spoiled_backward_rule_is_counted_with_its_case(assay, spoiled):
    done = measure(assay, spoiled, "--only", "^sub$", "--cases", "3")
    assert done.returncode == 1, done.stdout + done.stderr
    assert re.search(r"failed: sub\n[1-9]\d* false alarms in 3 cases", done.stdout)
    assert (assay.folder / re.search(r"worst of \d+: vjp .* wrong.*: (.*\.json)", done.stdout)[1]).is_file()


def test_a_kernel_that_assay_cannot_load_is_no_pass(assay, spoiled):
    (spoiled / "right_kernels" / "movement.py").write_text("")
    done = measure(assay, spoiled, "--only", "^flip$", "--cases", "3")
    assert done.returncode == 3, done.stdout + done.stderr
    assert done.stdout.endswith("not checked: flip\n0 false alarms in 0 cases of 0 kernels\n")


@pytest.mark.parametrize("arguments", ["--only nothing", "--only (", "--cases 0", "--long 2", "--assay missing"])
def test_bad_arguments_are_refused(assay, arguments):
    assert measure(assay, BENCHMARKS, *arguments.split()).returncode == 2
