"""What Triton's interpreter cannot do by itself is made to work, or is `unsupported`."""

import numpy as np
import pytest
from case_helpers import case, save, step

OPENING = """
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda.libdevice import erfcx, tanh
"""

# The second operand chooses the formula, so that one process tries them all.
FORMULAS = """
@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)

@triton.jit
def _compute(x_at, y_at, two, FORMULA: tl.constexpr):
    i = tl.arange(0, 16)
    at = i[:, None] * 16 + i[None, :]
    x = tl.load(x_at + at)
    if FORMULA == 1:
        y = x * x + x
    elif FORMULA == 2:
        y = tl.where((x > 0) & (x < 9), x, 0) + (x < -9).to(tl.bfloat16)
    elif FORMULA == 3:
        y = tl.dot(x, x)
    elif FORMULA == 4:
        y = x * tl.sum(x, 1)[:, None]
    elif FORMULA == 5:
        y = tl.cumsum(x, 1)
    elif FORMULA == 6:
        y = x * tl.reduce(x, 1, larger)[:, None]
    elif FORMULA == 7:
        y = -tl.fma(x, x, x)
    elif FORMULA == 8:
        tl.atomic_add(y_at + at // 2 * 2, x)
        tl.atomic_add(y_at + at // 2 * 2 + 1, x)
        y = tl.load(y_at + at)
    elif FORMULA == 9:
        y = libdevice.erfcx(x.to(tl.float32)) * 2
    elif FORMULA == 10:
        y = erfcx(x.to(tl.float32))
    elif FORMULA == 11:
        y = tl.inline_asm_elementwise("tanh.approx.f32 $0, $1;", "=r,r", [x], tl.float32, True, 1)
    elif FORMULA == 13:
        y = tanh(x.to(tl.float32))
    elif FORMULA == 14:
        y = libdevice.pow(x.to(tl.float32), two.to(tl.float32))
    else:
        y = x + undefined
    tl.store(y_at + at, y)

def k(x, formula):
    y = torch.zeros_like(x)
    _compute[(1,)](x, y, 2.0, len(formula))
    return y
"""

TUNED = """
@triton.autotune([triton.Config({"BLOCK": size}) for size in (4, 8, 16)], key=["n"])
@triton.jit
def _negate(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, -tl.load(x + i, i < n), i < n)

def launch(x, grid):
    y = torch.zeros_like(x)
    _negate[grid](x, y, x.numel())
    return y

right = lambda x: launch(x, lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),))
wrong_in_small_blocks = lambda x: launch(x, (triton.cdiv(x.numel(), 8),))
"""


def results_of(assay, formulas, status):
    (assay.folder / "k.py").write_text(OPENING + FORMULAS)
    x = np.random.default_rng(0).normal(size=(16, 16))
    files = [
        save(assay, case({"x": x, "f": np.zeros(number)}, *steps, checks=["value"], dtype="bfloat16"), f"{number}.json")
        for number, steps in formulas.items()
    ]
    return assay.json("check", *files, "--kernel", "k.py:k", status=status)["results"]


def test_bfloat16_is_computed_as_numbers(assay):
    polynomial = step("mul", "x x", "s"), step("add", "s x", "p")
    pairs = step("reshape", "x", "r", shape=[128, 2]), step("flip", "r", "m", dims=[1]), step("add", "r m", "s")
    formulas = {
        1: [*polynomial, step("positive", "p", "y")],
        2: [step("relu", "x", "y")],
        3: [step("matmul", "x x", "y")],
        4: [step("sum", "x", "s", dim=1, keepdim=True), step("mul", "x s", "y")],
        5: [step("cumsum", "x", "y", dim=1)],
        6: [step("amax", "x", "s", dim=1, keepdim=True), step("mul", "x s", "y")],
        7: [*polynomial, step("neg", "p", "y")],
        8: [*pairs, step("reshape", "s", "y", shape=[16, 16])],
    }
    assert [each["grade"] for each in results_of(assay, formulas, 0)] == ["ok"] * 8


def test_common_functions_of_libdevice_and_float_arguments_work(assay):
    formulas = {13: [step("tanh", "x", "y")], 14: [step("square", "x", "y")]}
    assert [each["grade"] for each in results_of(assay, formulas, 0)] == ["ok"] * 2


def test_what_needs_a_gpu_is_unsupported_and_a_fault_of_the_kernel_is_not(assay):
    results = results_of(assay, {number: [step("tanh", "x", "y")] for number in (9, 10, 11, 12)}, 1)
    assert [each["grade"] for each in results] == ["unsupported"] * 3 + ["crashed"]
    for each, lacking in zip(results, ["libdevice.erfcx", "libdevice.erfcx", "inline_asm"], strict=False):
        assert f"Triton's interpreter has no {lacking};" in each["reason"]


@pytest.mark.parametrize(("kernel", "grades"), [("right", {"ok"}), ("wrong_in_small_blocks", {"ok", "wrong"})])
def test_each_configuration_of_an_autotuned_kernel_gets_its_turn(assay, kernel, grades):
    (assay.folder / "k.py").write_text(OPENING + TUNED)
    files = [
        save(assay, case({"x": np.ones(size)}, step("neg", "x", "y"), checks=["value"]), f"{size}.json")
        for size in range(9, 24)
    ]
    results = assay.json("check", *files, "--kernel", f"k.py:{kernel}", status=len(grades) - 1)["results"]
    assert {each["grade"] for each in results} == grades
