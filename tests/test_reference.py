"""`assay eval`, against closed forms and mpmath."""

import mpmath
import numpy as np
import pytest
from case_helpers import ALL_CHECKS, assert_digits, case, save, step, truth
from mpmath import mp, mpf

HOLOMORPHIC = {
    **{name: getattr(mp, name) for name in ["exp", "expm1", "log", "log1p", "log10", "sqrt", "sin", "cos", "tan"]},
    **{name: getattr(mp, name) for name in ["sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "atanh"]},
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "sinc": mp.sincpi,
}
REAL = {
    **HOLOMORPHIC,
    **{name: getattr(mp, name) for name in ["erf", "erfc", "erfinv", "digamma"]},
    "lgamma": mp.loggamma,
    "erfcx": lambda x: mp.exp(x * x) * mp.erfc(x),
    "i0": lambda x: mp.besseli(0, x),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-x),
    "log_ndtr": lambda x: mp.log(mp.ncdf(x)),
    "ndtri": lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1),
    "gelu": lambda x: x * mp.ncdf(x),
    "mish": lambda x: x * mp.tanh(mp.log1p(mp.exp(x))),
    "logsigmoid": lambda x: -mp.log1p(mp.exp(-x)),
}


def entries(matrix):
    return [matrix[i, j] for i in range(matrix.rows) for j in range(matrix.cols)]


def random_matrix(random, rows, columns, is_complex):
    return random.normal(size=(rows, columns)) + (1j * random.normal(size=(rows, columns)) if is_complex else 0)


@pytest.mark.parametrize("op", REAL)
def test_all_seven_checks_of_a_real_function(assay, op):
    x, v, w = 0.3, 1.5, -0.25
    probes = {"direction": {"a": v}, "cotangent": {"y": w}}
    got = truth(assay, case({"a": x}, step(op, "a", "y"), checks=ALL_CHECKS, **probes))
    slopes = [mp.diff(REAL[op], mpf(x), order) for order in range(4)]
    for order, check in enumerate(["value", "jvp", "jvp2", "jvp3"]):
        assert_digits(got[check]["y"], [slopes[order] * v**order])
    for order, check in enumerate(["vjp", "hvp", "third"]):
        assert_digits(got[check]["a"], [slopes[order + 1] * v**order * w])


@pytest.mark.parametrize("op", HOLOMORPHIC)
def test_complex_gradients_are_conjugated_in_each_quadrant(assay, op):
    points, v, w = [1.5 + 0.5j, -1.5 + 0.5j, -0.5 - 1.25j, 0.5 - 1.25j], 0.5 - 1j, 2 + 1j
    probes = {"direction": {"a": [v] * 4}, "cotangent": {"y": [w] * 4}}
    got = truth(assay, case({"a": points}, step(op, "a", "y"), **probes))
    value, first, second = ([mp.diff(HOLOMORPHIC[op], mpmath.mpc(z), order) for z in points] for order in range(3))
    assert_digits(got["value"]["y"], value)
    assert_digits(got["jvp"]["y"], [slope * v for slope in first])
    assert_digits(got["vjp"]["a"], [mp.conj(slope) * w for slope in first])
    assert_digits(got["hvp"]["a"], [mp.conj(slope * v) * w for slope in second])


@pytest.mark.parametrize("x", [1e-300, 1e-20, 1e20, 1e300])
def test_the_step_follows_the_size_of_the_input(assay, x):
    got = truth(assay, case({"a": x}, step("log", "a", "y"), checks=["jvp", "jvp3"], direction={"a": 1}))
    assert_digits(got["jvp"]["y"], [1 / mpf(x)])
    assert_digits(got["jvp3"]["y"], [2 / mpf(x) ** 3])


@pytest.mark.parametrize(("op", "check"), [("abs", "jvp"), ("relu", "vjp"), ("floor", "jvp"), ("softsign", "jvp2")])
def test_a_kink_has_no_derivative_and_its_neighbour_has_one(assay, op, check):
    content = case({"a": [0, 1e-30]}, step(op, "a", "y"), checks=[check])
    (result,) = assay.json("eval", save(assay, content))["results"]
    (entry,) = result["values"].values()
    assert entry["undecided"] == [{"index": 0, "reason": "there is no derivative here"}]
    assert entry["data"][0] == "nan" != entry["data"][1]


def hermitian_part(a):
    return (a + a.H) / 2


MATRIX_FUNCTIONS = {
    "inv": lambda a: entries(a**-1),
    "det": lambda a: [mp.det(a)],
    "matrix_exp": lambda a: entries(mp.expm(a)),
    "pinv": lambda a: entries(a**-1),
    "svdvals": lambda a: list(mp.svd(a, compute_uv=False)),
    "eigvalsh": lambda a: list(mp.eigh(hermitian_part(a), eigvals_only=True)),
    "cholesky": lambda a: entries(mp.cholesky(hermitian_part(a))),
    "cond": lambda a: [max(mp.svd(a, compute_uv=False)) / min(mp.svd(a, compute_uv=False))],
}


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("op", MATRIX_FUNCTIONS)
def test_matrix_functions_and_their_slopes(assay, op, is_complex):
    random = np.random.default_rng(1)
    a, v = (random_matrix(random, 3, 3, is_complex) for _ in range(2))
    if op in ("eigvalsh", "cholesky"):
        a, v = a + a.conj().T + 9 * np.eye(3), v + v.conj().T
    got = truth(assay, case({"a": a}, step(op, "a", "y"), checks=["value", "jvp"], direction={"a": v}))
    h = mpf(10) ** -18
    below, at, above = (MATRIX_FUNCTIONS[op](mp.matrix(a.tolist()) + t * mp.matrix(v.tolist())) for t in (-h, 0, h))
    assert_digits(got["value"]["y"], at)
    assert_digits(got["jvp"]["y"], [(up - down) / (2 * h) for up, down in zip(above, below, strict=True)])


def test_the_gradient_of_a_singular_determinant_is_the_cofactor_matrix(assay):
    content = case({"a": [[1, 2], [2, 4]]}, step("det", "a", "y"), checks=["vjp"], cotangent={"y": 1})
    assert_digits(truth(assay, content)["vjp"]["a"], [4, -2, -2, 1])


def test_a_projector_is_smooth_at_a_repeated_eigenvalue(assay):
    # With the gap 2 and coupling t, the weight of the third state in the lower two is (1 - 1/√(1 + t²))/2.
    a, v = np.diag([1.0, 1, 3]), np.array([[0, 0, 1.0], [0, 0, 0], [1, 0, 0]])
    content = case(
        {"a": a},
        step("eigh", "a", "values vectors"),
        step("narrow", "vectors", "lower", dim=1, start=0, length=2),
        step("einsum", "lower lower", "y", equation="ik,jk->ij"),
        checks=["jvp", "jvp2", "jvp3"],
        direction={"a": v},
    )
    got = truth(assay, content)
    assert_digits(got["jvp"]["y"], [0, 0, -0.5, 0, 0, 0, -0.5, 0, 0])
    assert_digits(got["jvp2"]["y"], [-0.5, 0, 0, 0, 0, 0, 0, 0, 0.5])
    assert_digits(got["jvp3"]["y"], [0, 0, 1.5, 0, 0, 0, 1.5, 0, 0])


def test_raw_eigenvectors_have_no_derivative_of_their_own(assay):
    content = case({"a": [[2, 1], [1, 3]]}, step("eigh", "a", "values y"), checks=["jvp"])
    (result,) = assay.json("eval", save(assay, content))["results"]
    assert len(result["values"]["y"]["undecided"]) == 4


@pytest.mark.parametrize("seed", range(12))
def test_forward_and_reverse_checks_of_a_random_program_are_adjoint(assay, seed):
    random = np.random.default_rng(seed)
    x, v, w = (random_matrix(random, 2, 2, is_complex=True) for _ in range(3))
    choices = [("sin", 1), ("conj", 1), ("sgn", 1), ("inv", 1), ("fft", 1), ("matmul", 2), ("solve", 2), ("div", 2)]
    steps = []
    for source, result in ["ab", "bc", "cy"]:
        op, count = choices[random.integers(len(choices))]
        steps.append(step(op, " ".join([source, "a"][:count]), result))
    steps[0] = step("exp", "a", "b")
    got = truth(assay, case({"a": x}, *steps, checks=ALL_CHECKS, direction={"a": v}, cotangent={"y": w}))

    def inner(probe, values):
        return sum((mp.conj(p) * q).real for p, q in zip(probe.ravel().tolist(), values, strict=True))

    for forward, reverse in [("jvp", "vjp"), ("jvp2", "hvp"), ("jvp3", "third")]:
        assert_digits([inner(w, got[forward]["y"])], [inner(v, got[reverse]["a"])], digits=22)


def test_a_program_past_the_work_limit_is_refused_by_name(assay):
    content = case({"a": np.eye(20)}, step("inv", "a", "y"))
    assert "--work-limit" in assay("eval", save(assay, content), "--work-limit", 100, status=3).stderr


SPECIAL = [
    ("erfcx", {}, [0.5, 1e6], lambda x: mp.exp(x * x) * mp.erfc(x)),
    ("ndtr", {}, [-3.0, 0.5], mp.ncdf),
    ("log_ndtr", {}, [-40.0, -0.5], lambda x: mp.log(mp.ncdf(x))),
    ("entr", {}, [0.25, 2.0], lambda x: -x * mp.log(x)),
    ("logit", {}, [0.25, 0.875], lambda x: mp.log(x / (1 - x))),
    ("lgamma", {}, [-0.5, 3.5], lambda x: mp.log(abs(mp.gamma(x)))),
    ("mvlgamma", {"p": 2}, [1.5, 4.0], lambda x: mp.log(mp.sqrt(mp.pi) * mp.gamma(x) * mp.gamma(x - 0.5))),
    ("i0e", {}, [-2.0, 0.5], lambda x: mp.besseli(0, x) * mp.exp(-abs(x))),
    ("i1", {}, [0.5, 2.0], lambda x: mp.besseli(1, x)),
]


@pytest.mark.parametrize(("op", "attrs", "points", "function"), SPECIAL, ids=[each[0] for each in SPECIAL])
def test_special_function_with_an_empty_cache(fresh, op, attrs, points, function):
    found = truth(fresh, case({"x": points}, step(op, "x", "y", **attrs), checks=["value"]))
    assert_digits(found["value"]["y"], [function(mpf(x)) for x in points])
