"""`assay oracle audit`."""

import json
import math

import numpy as np
import pytest
from oracle_helpers import exp_record, read_records, record, write_records

LOOSE = {"first_order": {"kind": "allclose", "rtol": 1e-3, "atol": 1e-3}}


def test_each_kind_of_flaw_is_named_with_its_place(assay):
    zero = record("floor", {"a": [0.5]}, {"a": [1]}, [1], [0], {"a": [0]})
    empty = record("sin", {"a": []}, {"a": []}, [], [], {"a": []})
    records = [exp_record(error=1e-4, case_id="off"), exp_record(case_id="loose", comparison=LOOSE), zero, empty]
    audit = assay.json("oracle", "audit", write_records(assay, *records, {**exp_record(), "op": "airy"}), status=1)
    assert audit["records"] == {"informative": 2, "empty": 1, "all_zero": 1, "unreplayable": 1}
    assert [(each["place"], each["check"], each["grade"]) for each in audit["off"]] == [
        ("records.jsonl:1", "jvp", "wrong")
    ]
    assert [(each["id"], each["reason"]) for each in audit["vacuous"]] == [
        ("floor_001", "all_zero"),
        ("sin_001", "empty"),
    ]
    assert [each["place"] for each in audit["unreplayable"]] == ["records.jsonl:5"]
    (loose,) = (each for each in audit["loose"] if each["id"] == "loose")
    assert {"check": "jvp", "factor": 1 + 1e-6} in loose["passes"]
    assert all(row["flagged_by_assay"] == row["planted"] == 2 for row in audit["sharpness"])


def test_a_tight_copy_catches_a_planted_error_and_keeps_everything_else(assay):
    v = np.array([0.6, 0.8])
    nansum = record("nansum", {"a": [math.nan, 3]}, {"a": v}, 2, v[1], {"a": [0, 2]}, comparison=LOOSE)
    originals = [exp_record(comparison=LOOSE), nansum]
    write_records(assay, *originals, name="cases/some/records.jsonl")
    assay("oracle", "audit", "cases", "--tighten", "tight")
    for original, tight in zip(originals, read_records(assay.folder / "tight"), strict=True):
        assert json.dumps({**tight, "comparison": LOOSE}) == json.dumps(original)
    assert all(row["passed_by_record"] == 0 for row in assay.json("oracle", "audit", "tight")["sharpness"])
    assert assay.json("replay", "tight", "--on", "torch,jax", "--stored")["counts"]["ok"] == 8


def test_a_copy_never_overwrites(assay):
    write_records(assay, exp_record(), name="cases/records.jsonl")
    before = (assay.folder / "cases" / "records.jsonl").read_bytes()
    assert "is not empty" in assay("oracle", "audit", "cases", "--tighten", "cases", status=2).stderr
    assert (assay.folder / "cases" / "records.jsonl").read_bytes() == before


def test_a_copy_that_fails_leaves_its_folder_empty(assay):
    for name in ("a", "b"):
        write_records(assay, exp_record(), name=f"cases/{name}/records.jsonl")
    assay("oracle", "audit", "cases", "--op", "expp", "--tighten", "tight", status=2)
    assert not any((assay.folder / "tight").iterdir())


def test_a_finite_difference_that_misses_its_tolerance_is_listed(assay):
    off = exp_record(case_id="off")
    off["probes"][0]["fd_ref"] = exp_record(error=0.1)["probes"][0]["fd_ref"]
    audit = assay.json("oracle", "audit", write_records(assay, exp_record(), off))
    assert audit["inconsistent"] == [{"id": "off", "place": "records.jsonl:2", "check": "jvp"}]


@pytest.mark.parametrize("change", [{"atol": -1}, {"rtol": math.nan}, {"kind": "ulp"}])
def test_a_tolerance_without_meaning_breaks_its_line(assay, change):
    bad = exp_record(comparison={"first_order": {**LOOSE["first_order"], **change}})
    errors = assay("oracle", "audit", write_records(assay, bad), status=2).stderr
    assert "records.jsonl:1: comparison: first_order: " in errors
