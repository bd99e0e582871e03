"""Inputs reach tenferro as views, and its findings come with Rust programs that compile and show them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from case_helpers import case, save, step, truth
from subject_helpers import ROOT, write_entries

from beside_tenferro import build


@pytest.mark.parametrize("layout", ["transposed", "strided", "offset"])
def test_values_and_derivatives_are_right_through_a_view(assay, layout):
    generator = np.random.default_rng(0)
    inputs = {"a": generator.uniform(1, 2, (2, 3, 4)), "b": generator.uniform(1, 2, (4, 2))}
    content = case(inputs, step("sin", "a", "s"), step("matmul", "s b", "y"))
    for tensor in content["inputs"].values():
        tensor["layout"] = layout
    assert {each["grade"] for each in assay.json("check", save(assay, content), "--on", "tenferro")["results"]} == {
        "ok"
    }


def built(assay, scripts):
    """One binary that runs the script whose number it is given."""
    modules = "".join(f"#[path = {json.dumps(str(path))}] mod script{at};\n" for at, path in enumerate(scripts))
    mains = ", ".join(f"script{at}::main" for at in range(len(scripts)))
    source = (
        f"{modules}fn main() -> Result<(), Box<dyn std::error::Error>> {{\n"
        f"    [{mains}][std::env::args().nth(1).unwrap().parse::<usize>()?]()\n}}\n"
    )
    return build(source, assay.folder, optimised=False)


def test_a_reproducer_compiles_and_shows_its_finding(assay):
    options = ["--op", "fmod,cat,prod", "--dtype", "float64", "--checks", "value,vjp,hvp", "--cases", 400]
    findings = assay.json("fuzz", "--on", "tenferro", *options, status=1)["findings"]
    # A fault that needs an earlier case has its case file alone.
    findings = [each for each in findings if each["op"] != "carry-over"]
    assert {each["grade"] for each in findings} >= {"wrong", "crashed"}
    binary = built(assay, [each["reproducer"] for each in findings])
    for at, finding in enumerate(findings):
        run = subprocess.run([binary, str(at)], capture_output=True, text=True)
        if finding["grade"] == "crashed":
            assert run.returncode != 0
        else:
            numbers = re.findall(r"-?inf|NaN|-?\d[\d.e-]*", run.stdout.replace("is zero", "0"))
            assert pytest.approx(float(finding["evidence"]["got"]), nan_ok=True) in list(map(float, numbers)), run


def test_the_reproducer_of_every_op_compiles_and_prints_the_true_value(assay):
    assay("doctor", "tenferro")
    builds = Path(os.environ["ASSAY_BUILD"]).parent.parent.glob("builds/tenferro-*/assay-tenferro-worker")
    lock = (ROOT / "workers/tenferro/Cargo.lock").read_text()
    builds = [each for each in builds if each.with_name("Cargo.lock").read_text() == lock]
    relay = [sys.executable, str(ROOT / "tests" / "failing_relay.py"), str(max(builds, key=os.path.getmtime))]
    write_entries(assay, f"[subjects.failing]\ncommand = {json.dumps(relay)}")
    options = ["--dtype", "float64", "--checks", "value", "--layouts", "compact,strided", "--cases", 5000]
    found = assay.json("fuzz", "--on", "failing", *options, status=1)["findings"]
    findings = {each["op"]: each for each in found if each["trigger"] == "ordinary values"}
    assert len(findings) > 70
    binary = built(assay, [each["reproducer"] for each in findings.values()])
    for at, (op, finding) in enumerate(findings.items()):
        output = subprocess.check_output([binary, str(at)], text=True).replace("true", "1").replace("false", "0")
        if op in ("svd", "eig", "eigh", "eigvals", "qr", "fft", "ifft"):
            continue  # Their signs are free, or they print two parts for each element.
        right = truth(assay, json.loads(Path(finding["case"]).read_text()))["value"].values()
        printed = [float(each) for each in re.findall(r"-?\d[\d.e-]*", output)]
        assert printed == pytest.approx([float(x) for tensor in right for x in tensor], abs=1e-9), op
