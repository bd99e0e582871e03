"""`assay check`: known outcomes on the real libraries, planted faults, and bad input."""

import json

import numpy as np
import pytest
from bench_helpers import spy_on_numpy
from case_helpers import ALL_CHECKS, assert_digits, case, numbers, save, step, tensor
from subject_helpers import ROOT, fake_entry, write_entries

KNOWN = sorted((ROOT / "tests" / "cases").glob("*.json"))
FAILING = {"wrong", "nonfinite"}


def notes_of(path):
    return json.loads(path.read_text())["notes"]


@pytest.mark.parametrize("subject", sorted({notes_of(path)["subject"] for path in KNOWN}))
def test_known_cases_get_their_outcome(assay, subject):
    paths = [path for path in KNOWN if notes_of(path)["subject"] == subject]
    results = assay.json("check", *paths, "--on", subject, status=1)["results"]
    for path in paths:
        grades = {each["grade"] for each in results if each["case"] == path.stem}
        match notes_of(path)["outcome"]:
            case "fails":
                assert grades & FAILING, path.name
            case "flagged":
                assert grades & (FAILING | {"imprecise"}), path.name
            case _:
                assert grades == {"ok"}, path.name


@pytest.mark.parametrize("path", [path for path in KNOWN if "right" in notes_of(path)], ids=lambda path: path.stem)
def test_eval_gives_the_known_answer(assay, path):
    (result,) = assay.json("eval", path)["results"]
    got = [number for entry in result["values"].values() for number in numbers(entry)]
    assert_digits(got, numbers({"data": notes_of(path)["right"]}))


def test_each_nesting_is_a_result_and_nothing_is_recorded(assay):
    content = case({"a": [[2, 1], [0.5, 3]]}, step("inv", "a", "b"), step("sin", "b", "y"), checks=ALL_CHECKS)
    results = assay.json("check", save(assay, content), "--on", "torch,jax")["results"]
    modes = ["", "f", "ff", "fff", "r", "fr", "rr", "ffr", "rrr"]
    assert [(each["subject"], each["mode"]) for each in results] == [(s, m) for s in ("torch", "jax") for m in modes]
    assert {each["grade"] for each in results} == {"ok"}
    assert not (assay.folder / "assay-record").exists()


def scaled(factor, dtype):
    """The fake worker answers as if the factor were 1."""
    constant = {"op": "constant", "out": ["c"], "attrs": tensor(factor, dtype)}
    values = np.random.default_rng(0).normal(size=5)
    return case({"a": values}, constant, step("mul", "a c", "y"), checks=["value"], dtype=dtype)


@pytest.mark.parametrize(
    ("excess", "grade", "status"), [(0, "ok", 0), (2**-52, "ok", 0), (5e-15, "imprecise", 0), (1e-12, "wrong", 1)]
)
def test_a_planted_error_is_graded_by_its_size(assay, excess, grade, status):
    write_entries(assay, fake_entry("none"))
    name = save(assay, scaled(1 + excess, "float64"))
    (result,) = assay.json("check", name, "--on", "fake", status=status)["results"]
    assert result["grade"] == grade
    evidence = result["evidence"]
    assert float(evidence["right"]) == pytest.approx(float(evidence["got"]) * (1 + excess), rel=1e-15, abs=0)
    assert (float(evidence["error"]) <= float(evidence["allowed"])) == (grade == "ok")
    assay("check", name, "--on", "fake", "--strict", status=int(grade != "ok"))


def test_the_terminal_shows_the_evidence(assay):
    write_entries(assay, fake_entry("none"))
    content = case({"a": [0.0, 0.1]}, step("sin", "a", "y"), checks=["value"])
    output = assay("check", save(assay, content), "--on", "fake", status=1).stdout
    assert "y[1]: got 0.1, right 0.0998334, error 0.00017, allowed" in output
    assert "2.7 digits agree" in output


def test_false_factors_are_wrong_whatever_the_gauge(assay):
    write_entries(assay, fake_entry("none"))
    for a, grade in [([[-1, 0], [0, 1]], "ok"), ([[0.6, 0.8], [0.8, -0.6]], "wrong")]:
        content = case({"a": a}, step("eigh", "a", "values y"), checks=["value"])
        (result,) = assay.json("check", save(assay, content), "--on", "fake", status=None)["results"]
        assert result["grade"] == grade


def test_the_fast_tier_grades_a_program_past_the_work_limit(assay):
    write_entries(assay, fake_entry("none"))
    name = save(assay, case({"a": np.eye(6) + 0.1}, step("inv", "a", "y"), checks=["value", "vjp"]))
    results = assay.json("check", name, "--on", "torch,fake", "--work-limit", 1, status=1)["results"]
    assert [each["grade"] for each in results] == ["ok", "ok", "wrong", "wrong"]
    assert {each["basis"] for each in results} == {"float64"}


@pytest.mark.parametrize(("factor", "grade"), [(-1, "ok"), (1.01, "wrong")])
def test_in_the_fast_tier_another_gauge_is_no_fault_and_another_length_is(assay, factor, grade):
    code = "import numpy as np\neigh = np.linalg.eigh\n"
    spy_on_numpy(assay, code + f"np.linalg.eigh = lambda *a, **k: (eigh(*a, **k)[0], {factor} * eigh(*a, **k)[1])")
    a = np.diag([1.0, 2.0, 4.0]) + 0.25
    steps = step("eigh", "a", "w v"), step("square", "v", "y")
    name = save(assay, case({"a": a}, *steps, outputs="v y", checks=["value"]))
    results = assay.json("check", name, "--on", "spy", "--work-limit", 1, status=None)["results"]
    assert (results[0]["grade"], results[0]["basis"]) == (grade, "float64")


def test_a_crash_is_graded_and_the_run_goes_on(assay):
    write_entries(assay, fake_entry("segfault", "--at", "jvp"))
    content = case({"a": [1.0, 2.0]}, step("positive", "a", "y"), checks=["value", "jvp", "vjp"])
    results = assay.json("check", save(assay, content), "--on", "fake", status=1)["results"]
    assert [each["grade"] for each in results] == ["ok", "crashed", "ok"]
    assert "SIGSEGV" in results[1]["reason"]


def test_checking_nothing_is_no_pass(assay):
    name = save(assay, case({"a": [1.0]}, step("sin", "a", "y"), checks=["vjp"]))
    assert "nothing was checked" in assay("check", name, "--on", "numpy", status=3).stderr


GOOD = case({"a": [[1, 2], [3, 4]]}, step("det", "a", "y"), checks=["value"])


def drawn(**recipe):
    return json.dumps({**GOOD, "inputs": {"a": {"dtype": "float64", "shape": [2, 2], "random": recipe}}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(GOOD)[:60], "line 1"),
        ("", "line 1"),
        (json.dumps({**GOOD, "inputs": {"a": tensor([[np.nan]])}}), 'as "nan" and "inf"'),
        (json.dumps(case({"a": [2**53 + 1]}, step("neg", "a", "y"), dtype="int64")), "at most 53 bits"),
        (json.dumps({**GOOD, "checks": []}), "the list is empty"),
        (json.dumps({**GOOD, "ops": [step("torch.linalg.det", "a", "y")]}), "did you mean 'det'?"),
        (json.dumps({**GOOD, "assay_case": 2}), "reads version 1"),
        (json.dumps({**GOOD, "ops": [step("dett", "a", "y")]}), "ops[0]: unknown op 'dett'; did you mean 'det'?"),
        (json.dumps({**GOOD, "ops": [step("det", "b", "y")]}), "ops[0]: in[0]: unknown value 'b'"),
        (json.dumps({**GOOD, "inputs": {"a": tensor([[1, 2, 3]])}}), "needs square matrices, not shape [1, 3]"),
        (json.dumps({**GOOD, "inputs": {"a": {**tensor([1]), "shape": [2, 2]}}}), "inputs.a: shape [2, 2] needs 4"),
        (json.dumps({**GOOD, "cotangent": {"y": tensor([1, 2])}}), "cotangent.y: must be"),
        (json.dumps({**GOOD, "checks": ["vjb"]}), "did you mean 'vjp'?"),
        (json.dumps({**GOOD, "ops": [step("grid_sample", "a", "y")]}), "'grid_sample'; no op has a name like it"),
        (json.dumps({**GOOD, "ops": [step("dropout", "a", "y")]}), "'dropout'; no op has a name like it"),
        (drawn(distribution="normal", low=5, high=6), "inputs.a: random: normal: unknown key 'low'"),
        (drawn(distribution="uniform", deviation=2), "inputs.a: random: uniform: unknown key 'deviation'"),
        (json.dumps({**GOOD, "cotangent": {"y": tensor(1) | {"random": {}}}}), "cotangent.y: unknown key 'random'"),
        (json.dumps({**GOOD, "ops": [step("constant", "a", "y", **tensor(1))]}), "a constant has no operands"),
        (json.dumps({**GOOD, "ops": [step("constant", "", "y", layout="strided", **tensor(1))]}), "key 'layout'"),
        (json.dumps({**GOOD, "ops": [step("constant", "", "y", number=True, **tensor([1]))]}), "has the shape []"),
        (json.dumps({**GOOD, "functions": {"f": {"inputs": GOOD["inputs"]}}}), "f: inputs.a: unknown key 'data'"),
    ],
)
def test_a_bad_case_gets_one_message_with_its_file_and_place(assay, text, message):
    (assay.folder / "bad.json").write_text(text)
    for command in (["eval", "bad.json"], ["check", "bad.json", "--on", "numpy"]):
        process = assay(*command, "--json", status=2)
        (line,) = process.stderr.splitlines()
        assert line.startswith("assay: bad.json: ")
        assert message in line
        assert process.stdout == ""


def test_pinverse_keeps_a_singular_value_that_pinv_cuts_off(assay):
    steps = step("pinverse", "a", "y"), step("pinv", "a", "z")
    file = save(assay, case({"a": np.diag([1, 2.0**-30])}, *steps, outputs="y z", checks=["value"], dtype="float32"))
    values = assay.json("eval", file)["results"][0]["values"]
    assert [float(values[name]["data"][3]) for name in "yz"] == [2.0**30, 0]
    tall = case({"a": [[1, 2], [3, 4], [5, 7]]}, step("pinverse", "a", "y", rcond=0.5), checks=["value"])
    results = assay.json("check", save(assay, tall), "--on", "torch,jax,numpy,tenferro")["results"]
    assert [each["grade"] for each in results] == ["ok"] * 4


def test_an_unknown_subject_gets_the_nearest_name(assay):
    assert "did you mean 'torch'?" in assay("check", save(assay, GOOD), "--on", "troch", status=2).stderr


def test_a_case_saved_on_windows_reads_the_same(assay):
    (assay.folder / "case.json").write_bytes(json.dumps(GOOD, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    assert assay.json("eval", "case.json")["results"][0]["values"]["y"]["data"] == ["-2"]


def test_names_in_a_case_never_become_code(assay):
    name = "x); open('planted', 'w'); (x"
    steps = [{"op": "exp", "in": [name], "out": ["y"]}]
    (result,) = assay.json("check", save(assay, {**GOOD, "inputs": {name: tensor(1)}, "ops": steps}), "--on", "numpy")[
        "results"
    ]
    assert result["grade"] == "ok"
    assert not list(assay.folder.rglob("planted"))


@pytest.mark.parametrize(
    ("value", "op", "operands"), [(0.5, "round", "a"), (3, "fmod", "a a"), (2, "remainder", "a a"), (1, "frac", "a")]
)
def test_the_wrong_side_of_a_jump_is_wrong_where_nothing_rounds(assay, value, op, operands):
    write_entries(assay, fake_entry("none"))
    name = save(assay, case({"a": [value]}, step(op, operands, "y"), checks=["value"]))
    results = assay.json("check", name, "--on", "torch,fake", status=1)["results"]
    assert [each["grade"] for each in results] == ["ok", "wrong"]


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e10)])
def test_a_choice_of_sign_is_no_fault_at_any_scale(assay, scale, shift):
    inputs = {"a": np.array([[2, 1], [1, 3]]) * scale, "b": shift}
    content = case(inputs, step("eigh", "a", "values v"), step("add", "v b", "y"), checks=["jvp", "vjp"])
    assert assay.json("check", save(assay, content), "--on", "torch", status=3)["counts"]["undecided"] == 2


def test_factors_of_a_matrix_that_is_not_hermitian_are_no_fault(assay):
    a = np.random.default_rng(0).normal(size=(3, 3, 2)) @ [1, 1j]
    name = save(assay, case({"a": a}, step("eigh", "a", "values y"), outputs="values y", checks=["value"]))
    results = assay.json("check", name, "--on", "torch,tenferro", status=3)["results"]
    assert [each["grade"] for each in results] == ["ok", "undecided"]


def test_an_angle_beyond_every_dtype_has_no_cosine(assay):
    steps = step("exp", "a", "b"), step("exp", "b", "c"), step("cos", "c", "y")
    (result,) = assay.json("check", save(assay, case({"a": 18}, *steps, checks=["value"])), "--on", "numpy")["results"]
    assert result["evidence"]["right"] == "nan"


def test_an_answer_that_nothing_could_judge_is_not_a_check(assay):
    name = save(assay, GOOD)
    assert assay.json("check", name, "--on", "numpy", "--work-limit", 0.1)["results"][0]["basis"] == "float64"
    assert "must be positive" in assay("check", name, "--on", "numpy", "--work-limit", -1, status=2).stderr


def test_an_index_out_of_range_is_the_cases_fault(assay):
    content = case({"a": [1, 2]}, step("index_select", "a i", "y", dim=0))
    content["inputs"]["i"] = tensor([5], "int64")
    errors = assay("check", save(assay, content), "--on", "numpy", status=2).stderr
    assert "case.json: index_select: index 5 is out of range" in errors


def test_either_branch_of_a_complex_logaddexp_is_right(assay):
    content = case(
        {"a": [1 + 8j], "b": [0.5 - 7j]}, step("logaddexp", "a b", "y"), checks=["value"], dtype="complex128"
    )
    results = assay.json("check", save(assay, content), "--on", "torch,jax")["results"]
    assert [each["grade"] for each in results] == ["ok", "ok"]
    ours, theirs = (float(each["evidence"]["got"][1]) for each in results)
    assert ours - theirs == pytest.approx(2 * np.pi)


def test_residuals_that_a_case_lacks_do_not_spoil_a_gradient(assay):
    content = case({"a": [[2, 0]], "b": [[4]]}, step("lstsq", "a b", "y r"), checks=["vjp"])
    content["outputs"] = ["y", "r"]
    assert [each["grade"] for each in assay.json("check", save(assay, content), "--on", "jax")["results"]] == ["ok"]


def test_a_null_direction_holds_its_input_fixed(assay):
    inputs = {name: {"dtype": "float64", "shape": [2], "data": [1, 2]} for name in "ab"}
    content = {"assay_case": 1, "inputs": inputs, "ops": [step("mul", "a b", "y")], "outputs": ["y"]}
    name = save(assay, content | {"checks": ["vjp"], "direction": {"b": None}})
    assert list(assay.json("eval", name)["results"][0]["values"]) == ["a"]
    (assay.folder / "k.py").write_text("def scaled(a, b):\n    return a * b.detach()\n")
    (result,) = assay.json("check", name, "--kernel", "k.py:scaled", "--on", "torch")["results"]
    assert result["grade"] == "ok"
