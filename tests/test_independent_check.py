"""benchmarks/independent_check.py confirms real faults, and nothing else."""

import functools
import json
import re
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from case_helpers import case, numbers, save, step, tensor, truth
from subject_helpers import ROOT, write_entries

sys.path.append(str(ROOT / "benchmarks"))
from independent.factors import has_raw_factors, opinion_on_factors
from independent.finding import opinion_on_finding
from independent.numbers import UncheckedError, array
from independent.program import OPS, Program
from independent.reproducers import Outcome, elements

NAN = float("nan")


def known(name):
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def holds(content, *tensors, error="", **stated):
    finding = {"check": content["checks"][0], "grade": "crashed" if error else "wrong", "reason": error, **stated}
    return opinion_on_finding(finding, content, Outcome(list(tensors), error)).holds


# A worker that declines every request, and writes it to a file as a case.
LISTENER = """
import json, math, os, struct, sys

def written(tensor):
    dtype, shape = tensor["dtype"], tensor["shape"]
    code = {"float64": "d", "complex128": "dd", "int64": "q", "int32": "i", "bool": "?"}[dtype]
    data = struct.iter_unpack(code, os.pread(4, struct.calcsize(code) * math.prod(shape), tensor["offset"]))
    return {"dtype": dtype, "shape": shape, "data": [each if len(each) > 1 else each[0] for each in data]}

def names(values):
    return [f"v{each}" for each in values]

with open(3, "rb") as requests, open(3, "w", 1, closefd=False) as replies, open(sys.argv[1], "a", 1) as cases:
    greeting = {"assay_worker": 1, "library": "listener", "version": "1", "commit": None, "blas": "none", "setup": {}}
    print(json.dumps(greeting | {"threads": int(sys.argv[-1])}), file=replies)
    for request in map(json.loads, requests):
        (function,) = request["program"]["functions"]
        inputs = {f"v{k}": written(each) for k, each in enumerate(request["inputs"])}
        steps = [node | {"in": names(node["in"]), "out": names(node["out"])} for node in function["nodes"]]
        print(json.dumps({"inputs": inputs, "ops": steps, "outputs": names(function["outputs"])}), file=cases)
        results = [{"status": "unsupported", "reason": "it only listens"} for _ in request["queries"]]
        print(json.dumps({"results": results}), file=replies)
"""


def built_in_cases(assay):
    file = assay.folder / "cases.jsonl"
    write_entries(assay, f"[subjects.listener]\ncommand = {json.dumps([sys.executable, '-c', LISTENER, str(file)])}")
    assay("support", "--on", "listener", "--dtype", "float64,complex128", status=None)
    return [json.loads(line) for line in sorted(set(file.read_text().splitlines()))]


def true_outputs(assay, cases):
    """Of each case, from one call of `eval` on all of them side by side."""
    whole = case({}, outputs="", checks=["value"])
    for k, content in enumerate(cases):
        whole["inputs"] |= {f"{name}_{k}": each for name, each in content["inputs"].items()}
        for each in content["ops"]:
            whole["ops"].append(each | {key: [f"{name}_{k}" for name in each[key]] for key in ("in", "out")})
        whole["outputs"] += [f"{name}_{k}" for name in content["outputs"]]
    (result,) = assay.json("eval", save(assay, whole))["results"]
    values = {name: array(numbers(each)).reshape(each["shape"]) for name, each in result["values"].items()}
    return [[values[f"{name}_{k}"] for name in content["outputs"]] for k, content in enumerate(cases)]


def is_close(got, right, tolerance):
    allowed = tolerance * max((abs(x) for x in right.flat if mp.isfinite(x)), default=0) + 1e-50
    pairs = zip(got.flat, right.flat, strict=True)
    return got.shape == right.shape and all(
        abs(x - y) <= allowed if mp.isfinite(y) else str(x) == str(y) for x, y in pairs
    )


def agrees(content, outputs):
    program = Program(content)
    if has_raw_factors(program):
        return not opinion_on_factors(program, outputs).holds
    values = program.values(program.inputs)
    # The formula of `to` leaves its rounding to the noise.
    tolerance = program.format.roundoff if program.format.roundoff > 2**-53 else 1e-24
    return all(is_close(values[name], right, tolerance) for name, right in zip(program.outputs, outputs, strict=True))


def disagreements(assay, cases):
    pairs = zip(cases, true_outputs(assay, cases), strict=True)
    return [content["ops"] for content, outputs in pairs if not agrees(content, outputs)]


def test_each_op_has_a_formula_that_agrees_with_the_reference_on_its_built_in_cases(assay):
    names, cases = {each["name"] for each in assay.json("ops")["ops"]}, built_in_cases(assay)
    assert names == set(OPS)
    assert names <= {each["op"] for content in cases for each in content["ops"]}
    assert disagreements(assay, cases) == []


def drawn(*shape):
    return np.random.default_rng(shape).uniform(0.1, 0.9, shape)


def lone(defaults, op, *operands, **attrs):
    """A tuple stands for an operand of that shape. A list of integers or booleans keeps its type."""
    inputs = {f"x{k}": np.asarray(drawn(*x) if isinstance(x, tuple) else x) for k, x in enumerate(operands)}
    outputs = "y places" if op in ("sort", "topk") else "y"
    content = case({}, step(op, " ".join(inputs), outputs, **defaults[op] | attrs), outputs=outputs, checks=["value"])
    content["inputs"] = {name: tensor(x, x.dtype.name) for name, x in inputs.items()}
    return content


@pytest.fixture
def use(assay):
    return functools.partial(lone, {each["name"]: each["defaults"] for each in assay.json("ops")["ops"]})


def test_the_formulas_agree_with_the_reference_on_what_the_built_in_cases_leave_out(assay, use):
    window = {"kernel_size": [3, 2], "stride": [2, 3], "padding": [1], "ceil_mode": True}
    cases = [
        use("avg_pool2d", (2, 6, 5), **window, count_include_pad=False),
        use("avg_pool2d", (2, 6, 5), **window, divisor_override=5),
        use("max_pool2d", (2, 6, 5), **window, dilation=[2, 1]),
        use("adaptive_avg_pool2d", (1, 3, 5), output_size=[4, 3]),
        use("conv2d", (4, 5, 4), (6, 2, 2, 3), (6,), groups=2, stride=[2, 1], padding=[0, 2], dilation=[1, 2]),
        use("conv_transpose1d", (4, 3), (4, 3, 2), (6,), groups=2, stride=[3], output_padding=[2]),
        *(
            use("interpolate", (1, 1, 5), mode=mode, scale_factor=1.75)
            for mode in ("nearest", "nearest-exact", "linear")
        ),
        use("interpolate", (1, 1, 6), mode="nearest-exact", scale_factor=2.1),
        use("interpolate", (1, 1, 3, 4), mode="bicubic", size=[5, 3]),
        use("interpolate", (1, 1, 2, 3, 2), mode="trilinear", size=[3, 1, 4], align_corners=True),
        use("scaled_dot_product_attention", (2, 3), (2, 3), (2, 1), [[False, False], [True, False]]),
        use("scaled_dot_product_attention", (4, 2, 3), (2, 3, 3), (2, 3, 1), enable_gqa=True),
        use("cross_entropy", (2, 3, 2), [[0, 2], [-100, 1]], (3,), label_smoothing=0.25, reduction="none"),
        use("nll_loss", (3,), 1, reduction="sum"),
        use("kl_div", (2, 3), [0.5, -1.0, 0.0], log_target=True, reduction="batchmean"),
        use("binary_cross_entropy", [0.0, 1.0, 0.5], (3,), [1.0, 2.0, 3.0], reduction="none"),
        use("binary_cross_entropy_with_logits", [[-2.0, 3.0]], (1, 2), (2,), [3.0, 0.5], reduction="sum"),
        use("smooth_l1_loss", [0.0, 4.0], (2,), beta=2),
        use("huber_loss", [0.0, 4.0], (2,), delta=2),
        *(
            use("scatter_reduce", (3,), [2, 0, 2], (4,), dim=0, reduce=reduce, include_self=False)
            for reduce in ("sum", "prod", "mean", "amax", "amin")
        ),
        use("sort", [1.0, 2.0, 1.0, 2.0], descending=True, stable=True),
        use("argmax", (2, 3), keepdim=True),
        use("irfftn", (3, 2), s=[2, 6], norm="forward"),
        use("unfold", (2, 5), dimension=-1, size=2, step=3),
    ]
    assert disagreements(assay, cases) == []


def test_no_difference_passes_where_no_derivative_does(assay, use):
    detached = case({"a": [2.0, 3.0]}, step("stop_gradient", "a", "b"), step("mul", "a b", "y"))
    for content in (
        detached,
        use("embedding", [1, 0, 1], (2, 1), padding_idx=1),
        use("nll_loss", (2, 2), [1, 0], (2,)),
        use("binary_cross_entropy_with_logits", [1.0], [0.25], [2.0], [3.0]),
    ):
        program = Program(content)
        content["cotangent"] = {"y": tensor(np.ones(program.values(program.inputs)["y"].shape))}
        content["checks"] = ["vjp"]
        gradients = [list(map(float, each)) for each in truth(assay, content)["vjp"].values()]
        assert not holds(content, *gradients)
        assert holds(content, *gradients[:-1], [each + 1 for each in gradients[-1]])


def test_a_choice_among_ties_confirms_nothing(use):
    assert holds(use("argsort", [0.0, 0.0, -1.0]), [0, 1, 2])
    assert holds(use("argsort", [0.0, 0.0], stable=True), [1, 0])
    for content in (use("argsort", [0.0, 0.0]), use("scatter", (2,), [0, 0], [1.0, 2.0], dim=0)):
        with pytest.raises(UncheckedError):
            holds(content, [1, 0])


def test_computed_masks_and_positions_keep_their_meaning():
    attend = step("scaled_dot_product_attention", "a a a m", "y", is_causal=False, scale=None, enable_gqa=False)
    masked = case({"a": [[1.0], [2.0]], "b": [[1.0, 3.0]]}, step("ge", "a b", "m"), attend, checks=["value"])
    assert [holds(masked, [1, y]) for y in (1, 2)] == [False, True]
    order = step("argsort", "a", "i", dim=0, descending=False, stable=False)
    picked = case({"a": [2.0, 1.0]}, order, step("gather", "a i", "y", dim=0), checks=["value"])
    assert [holds(picked, [y, 2]) for y in (1, 1.001)] == [False, True]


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
