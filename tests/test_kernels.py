"""A user's own kernel: the examples, planted faults, and files that cannot be loaded."""

import functools
import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from case_helpers import case, save, step
from subject_helpers import ROOT, write_entries

from assay.testing import check_kernel

pytestmark = pytest.mark.usefixtures("one_core")

EXAMPLES = ROOT / "examples"
SKIPPING_RULE = """import torch

class Rule(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.log_softmax(-1)

    @staticmethod
    def backward(context, g):
        return torch.where(g == 0, 0, g - context.saved_tensors[0].softmax(-1) * g.sum(-1, keepdim=True))

def k(x):
    return Rule.apply(x)
"""


@pytest.mark.parametrize(
    ("kernel", "options", "least_ok"),
    [
        ("numpy_softmax.py:softmax", ["--like", "softmax", "--dtype", "float16,float32"], 12),
        ("torch_backward.py:sine", ["--like", "sin", "--on", "torch"], 16),
        ("jax_gate.py:gate", ["--like", f"{EXAMPLES}/definitions.py:gate", "--on", "jax"], 16),
        ("triton_add.py:add", ["--like", "add"], 12),
    ],
)
def test_an_example_passes(assay, kernel, options, least_ok):
    assert assay.json("fuzz", "--kernel", EXAMPLES / kernel, *options, "--cases", 12)["counts"]["ok"] >= least_ok


@pytest.mark.parametrize(("like", "status"), [("logical_or", 0), ("logical_and", 1)])
def test_a_logical_kernel_gets_both_truth_values(assay, like, status):
    (assay.folder / "k.py").write_text("def either(a, b):\n    return a | b\n")
    assay("fuzz", "--kernel", "k.py:either", "--like", like, "--cases", 20, status=status)


def test_an_extension_in_capitals_is_python_too(assay):
    (assay.folder / "ADD.PY").write_text((EXAMPLES / "triton_add.py").read_text())
    assert assay.json("fuzz", "--kernel", "ADD.PY:add", "--like", "add", "--cases", 2)["counts"]["ok"] >= 2
    assert "expected FILE:FUNCTION" in assay("fuzz", "--kernel", "ADD.PY:add", "--like", "ADD.PY", status=2).stderr


def test_a_shared_library_passes_as_what_it_is_and_fails_as_another_op(assay):
    (compiler,) = (each for folder in os.get_exec_path()[:1] for each in ROOT.joinpath(folder).glob("*-linux-gnu-cc"))
    build = [compiler, "-shared", "-fPIC", "-I", ROOT / "workers/native", EXAMPLES / "native_hypot.c", "-lm"]
    subprocess.run([*build, "-o", assay.folder / "k.so"], check=True)
    assert assay.json("fuzz", "--kernel", "k.so:hypotenuse", "--like", "hypot", "--cases", 30)["counts"]["ok"] >= 28
    assay("fuzz", "--kernel", "k.so:hypotenuse", "--like", "add", "--cases", 2, status=1)


@pytest.mark.parametrize(
    ("body", "grade", "reason"),
    [
        ("x *= -1; return x", "wrong", "it changed an input"),
        ("return -x.astype('float64')", "wrong", "the wrong dtype"),
        ("return -x[None]", "wrong", "has shape"),
        ("return np.empty_like(x)", "nonfinite", "unwritten"),
        ("return -x + np.float32(np.random.rand())", "wrong", "not repeatable"),
        ("raise NotImplementedError('unsupported')", "crashed", "NotImplementedError"),
        ("os.kill(os.getpid(), 11)", "crashed", "the worker"),
        ("raise ValueError('\\udc80')", "crashed", "ValueError"),
        ("return list(map(float, -x))", "crashed", "a list of float"),
    ],
)
def test_misconduct_is_a_finding_and_the_hunt_goes_on(assay, body, grade, reason):
    (assay.folder / "k.py").write_text(f"import os\nimport numpy as np\ndef k(x):\n    {body}\n")
    reply = assay.json("fuzz", "--kernel", "k.py:k", "--like", "neg", "--shapes", "N=2..4", "--cases", 3, status=1)
    assert reply["cases"] == 3
    assert any(each["grade"] == grade and reason in each["reason"] for each in reply["findings"])


def test_a_wrong_backward_rule_is_found(assay):
    (assay.folder / "k.py").write_text((EXAMPLES / "torch_backward.py").read_text().replace(".cos()", ".sin()"))
    reply = assay.json("fuzz", "--kernel", "k.py:sine", "--like", "sin", "--on", "torch", "--cases", 6, status=1)
    assert {each["check"] for each in reply["findings"]} == {"vjp"}


def test_a_backward_rule_that_skips_zeros_of_the_cotangent_is_found(assay):
    (assay.folder / "k.py").write_text(SKIPPING_RULE)
    reply = assay.json("fuzz", "--kernel=k.py:k", "--like=log_softmax", "--on=torch", "--cases=100", status=1)
    assert {each["check"] for each in reply["findings"]} == {"vjp"}


@pytest.mark.parametrize(
    "counted",
    [
        "np.arange(n) < (n - 128 if n % 1024 == 0 else n)",
        "np.arange(n) < (n - 1 if x.ndim == 2 and all(k % 128 == 0 for k in x.shape) else n)",
        "(e > np.exp(-10)) | (n < 4096) | (np.sort(e)[..., -2:][..., :1] > np.exp(-10))",
    ],
    ids=["one aligned axis", "all axes aligned", "a flat tail under a peak"],
)
def test_a_softmax_that_drops_terms_only_from_long_rows_of_one_kind_is_found(assay, counted):
    body = f"n, e = x.shape[-1], np.exp(x - x.max(-1, keepdims=True)); return e / (e * ({counted})).sum(-1)[..., None]"
    (assay.folder / "k.py").write_text(f"import numpy as np\ndef k(x):\n    {body}\n")
    assay("fuzz", "--kernel=k.py:k", "--like=softmax", "--shapes=B,N", "--cases=10")
    reply = assay.json("fuzz", "--kernel=k.py:k", "--like=softmax", "--shapes=B,N", "--cases=40", status=1)
    assert {each["grade"] for each in reply["findings"]} == {"wrong"}


@pytest.mark.parametrize("seed", [0, 2])
def test_a_product_that_takes_rows_with_a_sum_of_zero_for_padding_is_found(assay, seed):
    body = "return (a @ b) * ((a.sum(-1, keepdims=True) != 0) | (a.shape[-1] < 64))"
    (assay.folder / "k.py").write_text(f"def k(a, b):\n    {body}\n")
    command = ["fuzz", "--kernel=k.py:k", "--like=matmul", "--shapes=M,K;K,N", "--dtype=float32", "--seed", seed]
    assert {each["grade"] for each in assay.json(*command, "--cases=100", status=1)["findings"]} == {"wrong"}


def test_a_kernel_that_ignores_strides_fails_on_a_view(assay):
    (assay.folder / "k.py").write_text("def k(x):\n    return -x.ravel('K').reshape(x.shape)\n")
    reply = assay.json("fuzz", "--kernel", "k.py:k", "--like", "neg", "--cases", 60, status=1)
    assert all("in a view" in each["trigger"] for each in reply["findings"])


@pytest.mark.parametrize(
    ("text", "message"), [("def kernal(x): ...", "did you mean 'kernal'?"), ("def kernel(x)\n", "SyntaxError")]
)
def test_a_kernel_that_cannot_be_loaded_gets_a_clear_error(assay, text, message):
    (assay.folder / "k.py").write_text(text)
    process = assay("fuzz", "--kernel", "k.py:kernel", "--like", "neg", status=2)
    assert message in process.stderr
    assert "Traceback" not in process.stderr


def sine(x):
    return np.sin(x)


def test_the_pytest_helper_passes_and_fails(tmp_path):
    check_kernel(sine, "sin", cases=10, record=tmp_path)
    with pytest.raises(AssertionError, match="wrong in value"):
        check_kernel(sine, "cos", cases=2, record=tmp_path)


def test_the_pytest_helper_shows_the_inputs_and_a_command_that_fails_again(assay):
    with pytest.raises(AssertionError, match=r"; on float(32|64)\[1\] = \[") as caught:
        check_kernel(sine, "cos", dtype=[np.float32, "float64"], shapes="1", cases=2, record=assay.folder / "record")
    (file, *_) = re.findall(r"\S+\.json", str(caught.value))
    again = shlex.split(str(caught.value).partition("again: assay")[2].replace("CASE", file))
    assay.environment["ASSAY_USER_PYTHONPATH"] = assay.environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    write_entries(assay, f'[subjects.numpy]\nlibrary = "numpy"\npython = "{sys.executable}"')
    assert "wrong" in assay(*again, status=1).stdout
    (finding, *_) = assay.json("findings", "--record", "record", status=None)["findings"]
    assert "is a kernel" in assay("repro", finding["id"], "--record", "record", status=2).stderr


def test_a_named_check_that_cannot_run_is_no_pass(tmp_path):
    with pytest.raises(RuntimeError, match="derivatives need the arrays of torch or jax"):
        check_kernel(sine, "sin", checks=["value", "vjp"], record=tmp_path)


def for_tensors(x):
    return x.sin()


def test_a_kernel_that_got_the_wrong_arrays_is_told_so(tmp_path):
    with pytest.raises(AssertionError, match="was given NumPy arrays"):
        check_kernel(for_tensors, "sin", cases=1, record=tmp_path)


doubled_sine = functools.wraps(sine)(lambda x: 2 * sine(x))


def test_the_pytest_helper_checks_the_very_object_that_it_is_given(tmp_path):
    with pytest.raises(AssertionError, match="wrong in value"):
        check_kernel(doubled_sine, "sin", cases=2, strict=True, record=tmp_path)
    assert check_kernel(functools.partial(sine), "sin", cases=2, record=tmp_path).cases == 2
    with pytest.raises(ValueError, match="need names at the top of a file"):
        check_kernel(functools.partial(sine), "sin", isolate=True)


@pytest.mark.parametrize("condition", ["True", "next(calls) > 6"])
def test_a_hang_is_a_finding_even_if_a_fresh_process_does_not_show_it(assay, condition):
    opening = "import itertools, time\ncalls = itertools.count()\n"
    source = f"{opening}def k(x):\n    time.sleep(99 * ({condition}))\n    return -x"
    (assay.folder / "k.py").write_text(source)
    options = ["--shapes", "1", "--layouts", "compact", "--cases", 1 if condition == "True" else 16, "--timeout", 2]
    findings = assay.json("fuzz", "--kernel", "k.py:k", "--like", "neg", *options, status=1)["findings"]
    assert all("timed out" in each["reason"] for each in findings)
    assert findings[0]["confirmed"] == (condition == "True")


@pytest.mark.parametrize(
    ("body", "like"),
    [
        ("y = np.maximum(x, 0).copy(); y.reshape(-1, x.shape[-1])[128:] = 0; return y", ["relu", "--cases", 8]),
        (
            "return (x * x).mean(-1) - x.mean(-1) ** 2",
            ["var", "--attrs", '{"dim": -1, "correction": 0}', "--cases", 100],
        ),
    ],
)
def test_common_faults_are_found_soon(assay, body, like):
    (assay.folder / "k.py").write_text(f"import numpy as np\ndef k(x):\n    {body}\n")
    assert assay.json("fuzz", "--kernel", "k.py:k", "--like", *like, status=1)["findings"]


@pytest.mark.parametrize("fault", ["undefined_name", "(_ for _ in ()).throw(RuntimeError('not supported'))"])
def test_a_backward_rule_that_raises_is_a_finding(assay, fault):
    (assay.folder / "k.py").write_text((EXAMPLES / "torch_backward.py").read_text().replace(".cos()", f" * {fault}"))
    reply = assay.json("fuzz", "--kernel", "k.py:sine", "--like", "sin", "--on", "torch", "--cases", 2, status=1)
    assert {(each["check"], each["grade"]) for each in reply["findings"]} == {("vjp", "crashed")}


def test_a_kernel_in_a_package_loads_and_so_does_its_reproducer(assay):
    package = assay.folder / "my project" / "kernels"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("SIGN = -1")
    (package / "k.py").write_text("from kernels import SIGN\nfrom . import SIGN as SAME\nk = lambda x: x * SIGN * SAME")
    finding = assay.json("fuzz", "--kernel", package / "k.py:k", "--like", "neg", "--cases", 1, status=1)["findings"][0]
    assert finding["grade"] == "wrong"
    assert subprocess.check_output([sys.executable, "-I", finding["reproducer"]])


def test_a_big_endian_answer_is_read_as_such(assay):
    (assay.folder / "k.py").write_text("def k(x):\n    return (-x).astype('>f4')\n")
    assert assay.json("fuzz", "--kernel", "k.py:k", "--like", "neg", "--cases", 3)["counts"]["ok"] == 3


def test_a_fused_kernel_may_sum_before_it_scales(assay):
    inputs = {"s": [0.5, 0.25], "v": [3e38, 3e38]}
    steps = step("softmax", "s", "p"), step("matmul", "p v", "y")
    file = save(assay, case(inputs, *steps, checks=["value"], dtype="float32"))
    (assay.folder / "k.py").write_text("import numpy as np\ndef k(s, v):\n    return np.exp(s) @ v / np.exp(s).sum()")
    (result,) = assay.json("check", file, "--kernel", "k.py:k", status=3)["results"]
    assert result["reason_code"] == "fused_overflow"
