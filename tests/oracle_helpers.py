"""Shared by the tests that read records of tensor-ad-oracles."""

import json
import tarfile

import numpy as np
import pytest
from case_helpers import tensor
from subject_helpers import ROOT

ARCHIVE = ROOT.parent / "shared" / "upstream" / "tensor-ad-oracles.tar.xz"
needs_upstream = pytest.mark.skipif(
    not ARCHIVE.exists(), reason="../shared/upstream/tensor-ad-oracles.tar.xz is absent"
)


def tensor_map(named):
    return {name: {**tensor(values), "order": "row_major"} for name, values in named.items()}


def record(op, inputs, direction, cotangent, jvp, vjp, **more):
    """A record with one output, whose references the caller has worked out."""
    slopes = {"jvp": tensor_map({"value": jvp})}
    probe = {
        "probe_id": "p0",
        "direction": tensor_map(direction),
        "cotangent": tensor_map({"value": cotangent}),
        "pytorch_ref": {**slopes, "vjp": tensor_map(vjp)},
        "fd_ref": slopes,
    }
    return {
        "schema_version": 1,
        "case_id": f"{op}_001",
        "op": op,
        "family": "identity",
        "dtype": "float64",
        "expected_behavior": "success",
        "inputs": tensor_map(inputs),
        "observable": {"kind": "identity"},
        "comparison": {"first_order": {"kind": "allclose", "rtol": 1e-6, "atol": 1e-9}},
        "probes": [probe],
        "provenance": {"source_file": "opinfo/definitions/linalg.py"},
        **more,
    }


def exp_record(error=0.0, **more):
    a, v, w = np.array([0.5, -1.0]), np.array([0.6, 0.8]), np.array([0.8, -0.6])
    return record("exp", {"a": a}, {"a": v}, w, np.exp(a) * v * (1 + error), {"a": np.exp(a) * w}, **more)


def write_records(assay, *records, name="records.jsonl"):
    path = assay.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in records))
    return name


def read_records(folder):
    return [json.loads(line) for path in sorted(folder.rglob("*.jsonl")) for line in path.read_text().splitlines()]


def upstream_sample(assay, per_file):
    """Writes the shortest float64 and complex128 records of each file that are not empty, and returns how many."""
    count = 0
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if not member.name.endswith(".jsonl"):
                continue
            lines = sorted(archive.extractfile(member).read().decode().splitlines(), key=len)
            for tag in ("_f64_", "_c128_"):
                chosen = [line for line in lines if tag in line and '"data": []' not in line and len(line) > 1500]
                write_records(assay, *chosen[:per_file], name=f"sample/{count}{tag}{member.offset}.jsonl")
                count += len(chosen[:per_file])
    return count
