"""benchmarks/independent_check.py confirms real faults, and nothing else."""

import json
import re
import subprocess
import sys

import pytest
from case_helpers import case, step
from subject_helpers import ROOT

sys.path.append(str(ROOT / "benchmarks"))
from independent.finding import opinion_on_finding
from independent.numbers import UncheckedError
from independent.program import OPS
from independent.reproducers import Outcome, elements

NAN = float("nan")


def known(name):
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def holds(content, *tensors, error="", **stated):
    finding = {"check": content["checks"][0], "grade": "crashed" if error else "wrong", "reason": error, **stated}
    return opinion_on_finding(finding, content, Outcome(list(tensors), error)).holds


# The independent check has no formula for these, and counts a finding in one as unchecked.
WITHOUT_FORMULA = re.compile(
    r".*(conv|pool).*|.*_loss|.*cross_entropy.*|(batch|group|instance)_norm|i?rfftn?|i?fftn|scatter.*"
    r"|index_(add|copy|fill)|arg(sort|max|min)|sort|topk|interpolate|linear|embedding|scaled_dot_product_attention"
    r"|kl_div|tensordot|kron|trace|unfold|hardswish|stop_gradient"
)


def test_each_op_has_a_formula_unless_it_is_listed(assay):
    names = {each["name"] for each in assay.json("ops")["ops"]}
    assert names - set(OPS) == set(filter(WITHOUT_FORMULA.fullmatch, names))


@pytest.mark.parametrize("name", ["torch-det-singular", "jax-i0-at-zero", "torch-sinc-at-zero"])
def test_a_known_fault_holds_and_the_right_answer_does_not(name):
    content = known(name)
    right = [float(each) for each in content["notes"]["right"]]
    assert holds(content, [0.0] * len(right))
    assert holds(content, [NAN] * len(right))
    assert not holds(content, right)
    assert not holds(content, [each * (1 + 2**-52) for each in right])


def test_what_rounding_of_the_input_explains_does_not_hold():
    for x, expected in ((3.141592653589793, False), (1e-16, True)):
        assert holds(case({"a": [x]}, step("sin", "a", "y"), checks=["value"]), [3e-16]) == expected


def test_at_a_kink_only_the_one_sided_slopes_and_what_lies_between_pass():
    one = [1.0]
    content = case({"a": [0.0]}, step("abs", "a", "y"), checks=["vjp"], direction={"a": one}, cotangent={"y": one})
    assert [holds(content, [slope]) for slope in (-1, 0, 1, 2, NAN)] == [False, False, False, True, True]


def test_factors_may_have_any_signs():
    content = case({"a": [[2, 0], [0, 3]]}, step("eigh", "a", "w v", UPLO="L"), outputs="w v", checks=["value"])
    assert not holds(content, [2, 3], [-1, 0, 0, 1])
    assert holds(content, [2, 3], [0, 1, 1, 0])


def test_an_error_holds_only_on_a_valid_input():
    for corner, expected in ((4, False), (4 + 2**-50, False), (5, True)):
        content = case({"a": [[1, 2], [2, corner]]}, step("inv", "a", "y"), checks=["value"])
        assert holds(content, error="it is singular") == expected


def test_an_error_that_the_finding_does_not_tell_confirms_nothing():
    content = case({"a": [1.0]}, step("exp", "a", "y"), checks=["value"])
    for stated in ({"grade": "wrong"}, {"reason": "the index is out of bounds"}):
        with pytest.raises(UncheckedError):
            holds(content, error="TypeError: exp() takes one argument", **stated)


def test_a_finding_whose_truth_is_not_mpmaths_does_not_hold():
    content = case({"a": [4.0]}, step("sqrt", "a", "y"), checks=["value"])
    assert [holds(content, [3.0], evidence={"element": "y[0]", "right": right}) for right in "27"] == [True, False]


def test_both_languages_outputs_are_read():
    assert elements("[[(1-2j), 3j], [(inf+0j), (-0-1e-05j)]]") == [1 - 2j, 3j, complex("inf"), -1e-5j]
    assert elements("[Complex { re: 1.0, im: -2e-7 }, Complex { re: -inf, im: 0.5 }]") == [
        1 - 2e-7j,
        complex("-inf+0.5j"),
    ]


def checked(assay, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / "independent_check.py", *arguments]
    return subprocess.run(command, cwd=assay.folder, capture_output=True, text=True)


def hunted(assay, library, op, checks, cases):
    options = ["--op", op, "--dtype", "float64", "--checks", checks, "--cases", cases]
    return assay.folder / assay.json("fuzz", "--on", library, *options, status=1)["run"]


def test_a_wrong_value_and_a_crash_of_tenferro_hold_when_run_again(assay):
    done = checked(assay, hunted(assay, "tenferro", "fmod,cat", "value,vjp", 300))
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"holds: tenferro wrong", "holds: tenferro crashed"} <= set(re.findall(r"holds: \w+ \w+", done.stdout))


def test_a_finding_of_torch_holds_and_one_that_blames_a_right_answer_does_not(assay):
    folder = hunted(assay, "torch", "cholesky_inverse", "jvp", 8)
    run = json.loads((folder / "run.json").read_text())
    innocent = case({"a": [0.5]}, step("sin", "a", "y"), checks=["value"])
    (folder / "innocent.json").write_text(json.dumps(innocent))
    (folder / "innocent.py").write_text("import torch\nprint(torch.tensor([0.5]).double().sin().tolist())")
    real = run["findings"][0]
    # The stored answer is wrong, so only running the library again can acquit it.
    evidence = {"element": "y[0]", "got": "7", "right": "0.4794255386042030003"}
    blame = {"check": "value", "case": "innocent.json", "reproducer": "innocent.py", "evidence": evidence}
    (folder / "run.json").write_text(json.dumps(run | {"findings": [real, real | blame]}))
    done = checked(assay, folder)
    assert done.returncode == 1, done.stdout + done.stderr
    assert re.search(r"^does not hold: .*innocent.json$", done.stdout, re.MULTILINE), done.stdout
    assert done.stdout.endswith("1 do not hold, and 0 could not be checked\n1 of 2 hold\n")
