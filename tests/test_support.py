"""`assay support`."""

import json

import pytest

CHOICE = ["--op", "exp,det,tan", "--dtype", "float16,complex128"]


def test_a_manifest_is_measured_and_then_holds(assay):
    assay("support", "--on", "tenferro", *CHOICE, "--output", "support.json")
    path = assay.folder / "support.json"
    manifest = json.loads(path.read_text())
    ops = manifest["ops"]
    assert (ops["exp"]["complex128"]["vjp"], ops["det"]["complex128"]["vjp"]) == ("supported", "failing")
    assert set(ops["exp"]["float16"].values()) == set(ops["tan"]["complex128"].values()) == {"unsupported"}
    assert assay.json("support", "--check", path, *CHOICE)["differences"] == []

    ops["tan"]["complex128"]["value"] = "supported"
    del ops["exp"]["complex128"]["jvp"]
    path.write_text(json.dumps(manifest))
    differences = assay.json("support", "--check", path, *CHOICE, status=1)["differences"]
    assert [tuple(each.values()) for each in differences] == [
        ("exp", "complex128", "jvp", "unsupported", "supported"),
        ("tan", "complex128", "value", "supported", "unsupported"),
    ]


def test_without_a_file_the_manifest_is_a_line_for_each_dtype(assay):
    (line,) = assay("support", "numpy", "--op", "exp", "--dtype", "float64").stdout.split("\n\n")[0].splitlines()
    assert line.split()[:5] == ["exp", "float64", "supported:", "value;", "unsupported:"]


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ({"expp": {"float64": {"jvp": "supported"}}}, "did you mean 'exp'?"),
        ({"exp": {"float64": {"jvp": "suported"}}}, "exp: float64: jvp: unknown status"),
        ({"exp": ["float64"]}, "exp: expected an object"),
    ],
)
def test_a_bad_manifest_is_named_with_its_place(assay, ops, message):
    (assay.folder / "bad.json").write_text(json.dumps({"assay_support": 1, "subject": "numpy", "ops": ops}))
    errors = assay("support", "--check", "bad.json", status=2).stderr
    assert errors.startswith("assay: bad.json: ")
    assert message in errors


def test_a_claim_that_cannot_be_tested_does_not_pass(assay):
    assay("support", "numpy", "--op", "floor", "--output", "support.json")
    path = assay.folder / "support.json"
    manifest = json.loads(path.read_text())
    manifest["ops"]["floor"]["complex128"] = {"value": "supported"}
    path.write_text(json.dumps(manifest))
    (difference,) = assay.json("support", "--check", path, "--op", "floor", status=1)["differences"]
    assert (difference["dtype"], difference["measured"]) == ("complex128", "untested")
    assay("support", "--check", path, "--op", "floor", "--output", path, status=2)
    assert json.loads(path.read_text()) == manifest
