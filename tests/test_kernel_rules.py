"""A kernel's derivative rules: those that it lacks, those that raise, and those of factorisations."""

import numpy as np
import pytest
from case_helpers import case, save, step

RULES = """
import torch

def with_rule(function, rule):
    class Rule(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return function(x)

        @staticmethod
        def backward(context, w):
            return rule(context.saved_tensors[0], w)

    return Rule.apply

sine = with_rule(torch.sin, lambda x, w: w * x.cos())
detached = lambda x: x.detach().sin()
through_numpy = lambda x: torch.from_numpy(x.numpy()).sin()
# Its error has the words of a missing rule.
raising = with_rule(torch.sin, torch.enable_grad()(lambda x, w: x.cos().numpy()))
"""

JAX_RULES = """
import jax

@jax.custom_vjp
def sine(x):
    return jax.numpy.sin(x)

sine.defvjp(lambda x: (sine(x), x), lambda x, w: (w * jax.numpy.cos(x),))

@jax.custom_jvp
def raising(x):
    return jax.numpy.sin(x)

raising.defjvp(lambda x, v: (raising(*x), v[0] * float(v[0][0])))
"""


def grades(assay, kernel, library, checks, status):
    (assay.folder / "k.py").write_text({"torch": RULES, "jax": JAX_RULES, "numpy": "from numpy import sin"}[library])
    file = save(assay, case({"x": [0.5, 2.0]}, step("sin", "x", "y"), checks=checks))
    results = assay.json("check", file, "--kernel", f"k.py:{kernel}", "--on", library, status=status)["results"]
    return {each["mode"]: each["grade"] for each in results}


@pytest.mark.parametrize(("kernel", "library"), [("detached", "torch"), ("through_numpy", "torch"), ("sin", "numpy")])
def test_a_missing_derivative_fails_only_if_it_was_named(assay, kernel, library):
    assert grades(assay, kernel, library, ["value", "vjp"], 1) == {"": "ok", "r": "crashed"}
    assert grades(assay, kernel, library, None, 0)["r"] == "unsupported"


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_a_backward_rule_is_checked_by_default_and_needs_no_forward_rule(assay, library):
    found = grades(assay, "sine", library, None, 0)
    assert (found["r"], found["f"]) == ("ok", "unsupported")
    assert grades(assay, "sine", library, ["jvp", "hvp"], 1).items() >= {("f", "crashed"), ("rr", "ok")}


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_a_rule_that_raises_fails_by_default_whatever_its_words(assay, library):
    assert grades(assay, "raising", library, None, 1)["r"] == "crashed"


FACTORISATIONS = """
import torch

def factors(a):
    if a.shape[-1] == 5:
        return torch.linalg.eigh(a)
    if a.shape[-1] == 4:
        return torch.linalg.eig(a)
    return torch.linalg.qr(a) if a.shape[-1] == 2 else torch.linalg.svd(a, full_matrices=False)

def with_cotangents(change):
    class Rule(torch.autograd.Function):
        @staticmethod
        def forward(context, a):
            context.save_for_backward(a)
            return tuple(factors(a))

        @staticmethod
        def backward(context, *w):
            with torch.enable_grad():
                a = context.saved_tensors[0].detach().requires_grad_()
                results = factors(a)
                return torch.autograd.grad(results, a, change(results, *w))

    return Rule.apply

def without_phase_term(results, *w):
    '''The classic fault of complex SVD. No function of U alone, or of V alone, shows it.'''
    if len(w) < 3 or not w[0].is_complex():
        return w
    (u, _, vh), (wu, ws, wvh) = results, w
    turn = lambda x, wx, axis: wx - 1j * x * (x.conj() * wx).sum(axis, keepdim=True).imag
    return turn(u, wu, -2), ws, turn(vh, wvh, -1)

right = with_cotangents(lambda results, *w: w)
first_lost = with_cotangents(lambda results, first, *others: (0 * first, *others))
last_lost = with_cotangents(lambda results, *w: (*w[:-1], 0 * w[-1]))
phase_lost = with_cotangents(without_phase_term)
strides_ignored = with_cotangents(lambda results, *w: [x.as_strided(x.shape, torch.empty(x.shape).stride()) for x in w])
"""


def factorisation_files(assay, layout="compact"):
    generator = np.random.default_rng(0)
    forms = [
        ("qr", "q r", (2, 4, 2), {}),
        ("svd", "u s vh", (2, 4, 3), {"full_matrices": False}),
        ("eig", "l v", (4, 4), {}),
        ("eigh", "l v", (5, 5), {}),
    ]
    files = []
    for op, results, shape, attrs in forms:
        z = generator.normal(size=shape) + 1j * generator.normal(size=shape)
        for kind, a in (("real", z.real), ("complex", z)):
            inputs = {"a": a + a.conj().T if op == "eigh" else a}
            content = case(inputs, step(op, "a", results, **attrs), outputs=results, checks=["value", "vjp"])
            if op == "qr":
                content["cotangent"]["q"] = content["inputs"]["a"] | {"layout": layout}
            files.append(save(assay, content, f"{kind} {op}.json"))
    return files


EVERY_CASE = {f"{kind} {op}" for kind in ("real", "complex") for op in ("qr", "svd", "eig", "eigh")}


@pytest.mark.parametrize(
    ("kernel", "layout", "failing"),
    [
        ("right", "strided", set()),
        ("first_lost", "compact", EVERY_CASE),
        ("last_lost", "compact", EVERY_CASE),
        ("phase_lost", "compact", {"complex svd"}),
        ("strides_ignored", "strided", {"real qr", "complex qr"}),
    ],
)
def test_the_rule_of_a_factorisation_is_checked_through_invariants(assay, kernel, layout, failing):
    (assay.folder / "k.py").write_text(FACTORISATIONS)
    files = factorisation_files(assay, layout)[: 2 if kernel == "strides_ignored" else None]
    results = assay.json("check", *files, "--kernel", f"k.py:{kernel}", "--on", "torch", status=int(bool(failing)))
    assert len(results["results"]) == 2 * len(files)
    for each in results["results"]:
        is_failing = each["check"] == "vjp" and each["case"].removesuffix(", through invariants") in failing
        # PyTorch's own rule raises on half of the cotangents of a complex SVD.
        failure = "crashed" if kernel in ("first_lost", "last_lost") and "complex svd" in each["case"] else "wrong"
        assert each["grade"] == (failure if is_failing else "ok"), each


def test_a_kernel_can_stand_for_one_step(assay):
    steps = step("add", "x n", "s"), step("sin", "s", "t") | {"kernel": True}, step("exp", "t", "y")
    content = case({"x": [0.5, 2.0], "n": [1, 2]}, *steps, checks=["value", "vjp"])
    content["inputs"]["n"]["dtype"] = "int32"
    (assay.folder / "k.py").write_text(RULES + "cosine = torch.cos")
    assay("check", save(assay, content), "--kernel", "k.py:sine", "--on", "torch")
    assay("check", "case.json", "--kernel", "k.py:cosine", "--on", "torch", status=1)
    assert "no output needs" in assay("eval", save(assay, content | {"outputs": ["s"]}), status=2).stderr
    content["ops"][0]["kernel"] = True
    assert "can stand for one of" in assay("eval", save(assay, content), status=2).stderr
