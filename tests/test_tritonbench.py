"""The study of TritonBench, on a checkout of one problem and a few made-up answers."""

import json
import os
import re
import subprocess
from pathlib import Path

from subject_helpers import ROOT

PROBLEM = f"""
import torch

def negate(x):
    return -x

{"#" * 146}

def test_negate():
    return negate(torch.tensor([1.0, 2.0, 3.0], device="cuda"))

test_results = test_negate()
"""
ANSWER = """
import torch
import triton
import triton.language as tl

@triton.jit
def _negate(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, -tl.load(x + i, i < n), i < n)

def negate(x):
    assert x.is_cuda
    {preparation}
    y = torch.empty(x.shape, device="cuda")
    _negate[({programs},)](x, y, x.numel(), {block})
    return y
"""
EVERY_BLOCK = {"programs": "triton.cdiv(x.numel(), 4096)", "block": 4096}
ANSWERS = {
    "right": ANSWER.format(preparation="assert x.is_contiguous()", **EVERY_BLOCK),
    "blind_to_strides": ANSWER.format(preparation="", **EVERY_BLOCK),
    "one_block": ANSWER.format(preparation="x = x.contiguous()", programs=1, block=4),
    "with_os": ANSWER.format(preparation="import os", **EVERY_BLOCK),
}


def write_checkout(folder):
    problems, answers = folder / "data/TritonBench_T_v1", folder / "LLM_generated/Bench_T_general_purpose"
    problems.mkdir(parents=True)
    answers.mkdir(parents=True)
    (problems / "negate.py").write_text(PROBLEM)
    problems.with_suffix(".jsonl").write_text(json.dumps([{"description": "Negates.", "file": "negate.py"}]))
    instruction = "Functional Description: Negates.\nWrapper Entry Information: negate(x)"
    for model, code in ANSWERS.items():
        (answers / f"{model}.jsonl").write_text(json.dumps({"instruction": instruction, "predict": code}))


def python_with_triton(assay):
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("ASSAY_CACHE") or caches / "assay")

    def installed():
        return sorted(cache.glob("builds/torch-*/lib/python*/site-packages/triton"))

    if not installed():
        assay("fuzz", "--kernel", f"{ROOT}/examples/triton_add.py:add", "--like", "add", "--cases", 1)
    return installed()[0].parents[3] / "bin/python"


def test_it_tells_views_from_other_faults_and_confirms_both(assay):
    write_checkout(assay.folder)
    options = ["--cases=4", "--view-cases=4", "--confirm=30"]
    command = [python_with_triton(assay), ROOT / "benchmarks/tritonbench.py", assay.folder, *options]
    printed = subprocess.run(command, cwd=assay.folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "right/negate: nothing is found\n" in printed
    assert "blind_to_strides/negate: fails on views only; wrong on ordinary values\n" in printed
    assert "one_block/negate: fails on compact tensors; leaves output unwritten\n" in printed
    assert re.search(r"is skipped for what it imports or calls +1\n", printed)
    assert "\n1 decline some inputs" in printed
    assert printed.endswith("2 of 2 are confirmed without assay\n")
