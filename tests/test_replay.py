"""`assay replay`."""

import json
import math
import subprocess

import numpy as np
import pytest
from oracle_helpers import exp_record, needs_upstream, record, upstream_sample, write_records


def grades(reply):
    return [(each["id"], each["check"], each["grade"]) for each in reply["results"]]


def passes(name, checks=("value", "jvp", "vjp")):
    return [(name, check, "ok") for check in checks]


def test_a_record_replays_on_each_library_and_leaves_a_run(assay):
    reply = assay.json("replay", write_records(assay, exp_record()), "--on", "torch,jax,tenferro")
    assert grades(reply) == passes("exp_001") * 3
    assert reply["counts"]["ok"] == sum(reply["counts"].values()) == 9
    run = json.loads((assay.folder / reply["run"] / "run.json").read_text())
    assert [each["label"] for each in run["subjects"]] == ["torch", "jax", "tenferro"]


def test_a_bad_stored_reference_counts_only_under_stored(assay):
    name = write_records(assay, exp_record(error=1e-3))
    assert grades(assay.json("replay", name, "--on", "torch")) == passes("exp_001")
    reply = assay.json("replay", name, "--on", "torch", "--stored", status=1)
    assert grades(reply) == [("exp_001", "jvp", "wrong"), ("exp_001", "vjp", "ok")]


def test_bare_tokens_a_byte_order_mark_crlf_and_blank_lines_read(assay):
    w, v = np.array(2.0), np.array([0.6, 0.8])
    nansum = record("nansum", {"a": [math.nan, 3]}, {"a": v}, w, v[1], {"a": [0, 2]}, case_id='a "NaN\\" Infinity')
    norm = record("vector_norm", {"a": [1, -3]}, {"a": v}, w, v[0], {"a": [2, 0]}, op_kwargs={"ord": -math.inf})
    text = f"{json.dumps(nansum)}\r\n\r\n  \r\n{json.dumps(norm)}"
    (assay.folder / "saved.jsonl").write_bytes(text.encode("utf-8-sig"))
    reply = assay.json("replay", "saved.jsonl", "--on", "torch", "--stored")
    assert grades(reply) == passes(nansum["case_id"], ["jvp", "vjp"]) + passes("vector_norm_001", ["jvp", "vjp"])


def with_probe(**changes):
    changed = exp_record()
    changed["probes"][0].update(changes)
    return changed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (json.dumps(exp_record())[:99], "parse error"),
        ("[]", "object"),
        (exp_record(schema_version=2), "schema_version is 2"),
        (exp_record(probes=[]), "needs a probe"),
        (with_probe(direction={}), "probes[0]: direction: holds no tensor"),
        (exp_record(op_kwargs=[]), "op_kwargs"),
        ({**exp_record(), "op": "sum"}, "the cotangent of value is"),
        ({**exp_record(), "op": "lu_solve"}, "needs a matrix"),
    ],
)
def test_a_broken_line_is_named_and_the_others_run(assay, line, message):
    name = write_records(assay, exp_record(), "", line, exp_record(case_id="last"))
    process = assay("replay", name, "--on", "numpy", "--checks", "value", "--json", status=2)
    (complaint,) = (each for each in process.stderr.splitlines() if "records.jsonl:3: " in each)
    assert message in complaint
    assert grades(json.loads(process.stdout)) == passes("exp_001", ["value"]) + passes("last", ["value"])


def test_an_unknown_op_or_keyword_is_unsupported(assay):
    name = write_records(assay, {**exp_record(), "op": "airy"}, exp_record(op_kwargs={"base": 3}))
    results = assay.json("replay", name, "--on", "numpy", status=3)["results"]
    assert [each["grade"] for each in results] == ["unsupported"] * 6
    assert "no op 'airy'" in results[0]["reason"]
    assert "'base'" in results[3]["reason"]


def test_ops_that_upstream_added_later_agree_with_their_closed_forms(assay):
    x, y, u, v, w = np.random.default_rng(0).normal(size=(5, 2, 2))
    mask = np.array([[True, False], [False, True]])
    low, high = np.full((2, 2), -0.1), np.full((2, 2), 0.3)
    inside, below, above = (x > low) & (x < high), x < low, x > high
    pair, slopes = {"x": x, "y": y}, {"x": u, "y": v}
    records = [
        record("where", pair, slopes, w, np.where(mask, u, v), {"x": w * mask, "y": w * ~mask}),
        record("cat", pair, slopes, np.hstack([w, x]), np.hstack([u, v]), {"x": w, "y": x}, op_kwargs={"dim": 1}),
        record("narrow", {"x": x}, {"x": u}, w[1:], u[1:], {"x": w * [[0], [1]]}, op_args=[0, 1, 1]),
        record(
            "clamp",
            {"x": x, "lo": low, "hi": high},
            {"x": u, "lo": v, "hi": y},
            w,
            u * inside + v * below + y * above,
            {"x": w * inside, "lo": w * below, "hi": w * above},
        ),
    ]
    records[0]["op_kwargs"] = {"condition": mask.tolist()}
    assert assay.json("replay", write_records(assay, *records), "--on", "torch", "--stored")["counts"]["ok"] == 8


def test_the_ops_that_the_sample_lacks_agree_with_their_closed_forms(assay):
    t, dt, b, db, w = np.random.default_rng(0).normal(size=(5, 3, 3))
    x, back = np.linalg.solve(np.triu(t), b), np.linalg.solve(np.triu(t).T, w)
    slope, gradients = np.linalg.solve(np.triu(t), db - np.triu(dt) @ x), {"a": np.triu(-back @ x.T), "b": back}
    triangular = record("solve_triangular", {"a": t, "b": b}, {"a": dt, "b": db}, w, slope, gradients)
    triangular["op_kwargs"] = {"upper": True, "left": True, "unitriangular": False}
    # pinv(p qᵀ) = q pᵀ / (|p|² |q|²)
    p, q = t[:, :1], b[:, :1]
    scale = (p**2).sum() * (q**2).sum()
    loss = (w * (q @ p.T)).sum() / scale
    gradients = {"a": w.T @ q / scale - 2 * loss * p / (p**2).sum(), "b": w @ p / scale - 2 * loss * q / (q**2).sum()}
    singular = record("pinv_singular", {"a": p, "b": q}, {"a": p, "b": q}, w, -2 * q @ p.T / scale, gradients)
    name = write_records(assay, triangular, singular)
    assert assay.json("replay", name, "--on", "torch", "--stored")["counts"]["ok"] == 4
    assert assay.json("replay", name, "--on", "torch")["counts"]["ok"] == 6


def test_filters_take_the_records_name_or_the_tables(assay):
    a = np.array([0.5])
    slope = 2 / math.sqrt(math.pi) * np.exp(-a * a)
    name = write_records(assay, exp_record(), record("special_erf", {"a": a}, {"a": [1]}, [1], slope, {"a": slope}))
    for op in ("erf", "special_erf"):
        assert grades(assay.json("replay", name, "--on", "torch", "--op", op)) == passes("special_erf_001")
    assert "did you mean 'exp'?" in assay("replay", name, "--on", "numpy", "--op", "expp", status=2).stderr
    assert "nothing was checked" in assay("replay", name, "--on", "numpy", "--dtype", "float32", status=3).stderr


def test_a_git_url_is_fetched_and_its_commit_recorded(assay):
    write_records(assay, exp_record(), name="database/cases/exp/identity.jsonl")
    git = ["git", "-C", assay.folder / "database", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a record"]):
        subprocess.run([*git, *arguments], check=True)
    reply = assay.json("replay", (assay.folder / "database").as_uri(), "--on", "torch")
    assert grades(reply) == passes("exp_001")
    run = json.loads((assay.folder / reply["run"] / "run.json").read_text())
    assert run["source_commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.parametrize(("location", "message"), [("absent", "no such file or folder"), (".", "holds no .jsonl")])
def test_a_location_without_records_is_bad_input(assay, location, message):
    assert message in assay("replay", location, "--on", "numpy", status=2).stderr


@needs_upstream
def test_the_translation_of_every_upstream_file_gives_its_stored_derivatives(assay):
    count = upstream_sample(assay, per_file=2)
    results = assay.json("replay", "sample", "--on", "torch", "--stored")["results"]
    assert len({each["id"] for each in results}) == count > 400
    assert {each["op"] for each in results if each["grade"] != "ok"} <= {"rrelu"}
