"""`assay export`: its programs run without assay, and its files pass upstream's schemas."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest
from bench_helpers import write
from record_helpers import define, findings
from subject_helpers import ROOT

from beside_tenferro import build

SCHEMAS = ROOT.parent / "shared" / "upstream" / "tenferro-benchmark" / "schemas"
needs_schemas = pytest.mark.skipif(not SCHEMAS.is_dir(), reason="../shared/upstream/tenferro-benchmark is absent")


def exported(assay, record, subject, topic):
    shutil.copytree(ROOT / record, assay.folder / "assay-record")
    listed = findings(assay, "--on", subject, "--op", topic)
    reply = assay.json(
        "export", next(each["id"] for each in listed if each["kind"] == "slow" or each["title"].endswith(" vjp"))
    )
    return assay.folder / reply["folder"], reply["does_not_fit"]


def python_of(assay, library):
    (subject,) = assay.json("doctor", library)["subjects"]
    found = assay.binary.parents[2].glob(
        f"environments/{library}-*/conda-meta/*{library}-{subject['identity']['version']}-*"
    )
    return next(found).parents[1] / "bin" / "python"


def sums_of(*command):
    time, *sums = subprocess.check_output(command, text=True).splitlines()
    assert float(time.removeprefix("seconds per call: ")) > 0
    return [float(line.split()[-1]) for line in sums]


def test_a_wrong_result_goes_out_as_a_rust_program_and_an_oracle_that_both_show_it(assay):
    folder, _ = exported(assay, "record", "tenferro", "det")
    issue = (folder / "issue.md").read_text()
    assert issue.startswith("# tenferro det: wrong ")
    assert tomllib.loads((folder / "Cargo.toml").read_text())["dependencies"]["tenferro-ad"] == "=0.9.0"
    (failure, *_) = assay.json("check", folder / "case.json", "--on", "tenferro", status=1)["results"]
    program = build((folder / "reproducer.rs").read_text(), assay.folder, optimised=False)
    done = subprocess.run([program], capture_output=True, text=True)
    assert done.returncode != 0
    assert "\ngot " in done.stderr
    output = done.stdout
    got = failure["evidence"]["got"]
    numbers = map(float, re.findall(r"-?\d[\d.e-]*", output))
    assert pytest.approx(float(got[0] if isinstance(got, list) else got)) in numbers
    assay("replay", folder / "oracle.jsonl", "--stored", "--on", "jax")
    assay("replay", folder / "oracle.jsonl", "--stored", "--on", "tenferro", status=1)


@pytest.mark.parametrize("workload", ["mlp/width4", "descent/n4", "tebd/n2_chi2"])
def test_a_gap_goes_out_as_three_programs_that_compute_the_same(assay, workload):
    folder, misfits = exported(assay, "tests/released_record", "jax", workload)
    (instance,) = (json.loads(each.read_text()) for each in (folder / "data" / "instances").iterdir())
    programs, inputs = instance["programs"], folder / instance["inputs_file"]
    rust = build((folder / programs["tenferro-eager"]).read_text(), assay.folder, optimised=False)
    right = sums_of(python_of(assay, "torch"), folder / programs["pytorch-cpu"], inputs)
    assert all(right)
    assert sums_of(rust, inputs) == pytest.approx(right, rel=1e-9)
    assert sums_of(python_of(assay, "jax"), folder / programs["jax-cpu"], inputs) == pytest.approx(right, rel=1e-9)
    assert any("no result file" in each for each in misfits)


@pytest.fixture
def einsum_export(assay):
    define(assay, lib="lib 1 slow", rival="rival 1 none")
    operands = "assay.normal((2, 3)), assay.normal((3, 4)), assay.normal((4, 5))"
    function = "lambda a, b, c: assay.einsum('ij,jk,kl->li', a, b, c)"
    write(assay, "chain.py", f"import assay\nassay.workload('A \"chain\": #1', {function}, {operands})")
    assay("bench", "chain.py", "--on", "lib,rival", "--restarts", 3)
    assay("export", findings(assay)[0]["id"], "--on", "numpy", "--output", "out")
    return assay.folder / "out"


def test_an_einsum_goes_out_as_an_instance_that_reads_back(assay, einsum_export):
    (suite,) = (einsum_export / "benchmarks" / "cpu").iterdir()
    assert assay.json("bench", suite, "--check", "--on", "numpy")["results"][0]["problem"] is None
    instance = json.loads(next(einsum_export.glob("data/instances/*")).read_text())
    assert (instance["format_string"], instance["format_string_colmajor"]) == ("ab,bc,cd->da", "ba,cb,dc->ad")
    assert (
        len(sums_of(sys.executable, *einsum_export.glob("programs/*/*.py"), *einsum_export.glob("programs/*/*.bin")))
        == 1
    )
    assert "is there already" in assay("export", findings(assay)[0]["id"], "--output", "out", status=2).stderr


@needs_schemas
def test_suites_and_results_pass_upstreams_schemas(einsum_export):
    def validate(kind, text):
        jsonschema.validate(json.loads(text), json.loads(Path(SCHEMAS, f"benchmark-{kind}.schema.json").read_text()))

    validate("suite", next(einsum_export.glob("benchmarks/cpu/*")).read_text())
    lines = (einsum_export / "results.jsonl").read_text().splitlines()
    assert [json.loads(line)["timing"]["median_ms"] for line in lines] == [200, 100]
    for line in lines:
        validate("result", line)
