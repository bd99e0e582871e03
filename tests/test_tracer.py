"""The tracer. A traced function must mean what the same Python means on NumPy arrays."""

import re
from collections import namedtuple

import numpy as np
import pytest
from tracer_helpers import evaluate, steps_of

import assay as tracer

RANDOM = np.random.default_rng(0)
A, B = RANDOM.uniform(0.5, 2, (2, 3, 3))
Z = RANDOM.normal(size=(2, 3, 4)) + 1j * RANDOM.normal(size=(2, 3, 4))


def assert_traces_to(assay, body, arguments, expected):
    found = evaluate(assay, tracer.trace(body, *arguments).json)
    assert len(found) == len(expected)
    for (name, value), right in zip(found.items(), expected, strict=True):
        assert value.shape == np.shape(right), name
        np.testing.assert_allclose(value, right, rtol=1e-12, atol=1e-14, err_msg=name)


def test_operators_mean_what_they_do_in_numpy(assay):
    def body(a, b, z):
        arithmetic = [a + b, a - b, a * b, a / b, a % b, a**b, a @ b, -a, +a, abs(z), a, a]
        reflected = [2 + a, 2 - a, 1j * a, 2 / a, 3 % a, 2**a, B @ a, B - a, np.float64(3) / a, a - np.int64(1)]
        masks = [a < b, a <= a, a > 1, a >= b, a == a[0], a != a[0], (a < b) & (a > 1), (a < b) | (a > 1), ~(a < b)]
        return [*arithmetic, *reflected, *masks, z.T, z.mT, z.real, z.imag, a * len(z), *z]

    assert_traces_to(assay, body, (A, B, Z), body(A, B, Z))


def test_positional_arguments_are_pytorchs(assay):
    index = np.array([[2, 0, 1]] * 3)
    standard = (A - A.mean(1, keepdims=True)) / np.sqrt(A.var(1, keepdims=True) + 0.5)
    pairs = [
        (lambda a, z: z.mH, Z.mT.conj()),
        (lambda a, z: z.sum(1, True), Z.sum(1, keepdims=True)),
        (lambda a, z: z.mean(dim=(0, -1)), Z.mean((0, 2))),
        (lambda a, z: z.reshape(4, -1), Z.reshape(4, 6)),
        (lambda a, z: z.permute(2, 0, 1), Z.transpose(2, 0, 1)),
        (lambda a, z: tracer.add(a, 2, alpha=3), A + 6),
        (lambda a, z: tracer.sub(2, a), 2 - A),
        (lambda a, z: a.clamp(None, 1), A.clip(None, 1)),
        (lambda a, z: a.clamp(1, float("inf")), A.clip(1)),
        (lambda a, z: tracer.where(a > 1, 5, a), np.where(A > 1, 5, A)),
        (lambda a, z: a.where(a > 1, -np.inf), np.where(A > 1, A, -np.inf)),
        (lambda a, z: tracer.cat([a, B], 1), np.hstack([A, B])),
        (lambda a, z: tracer.stack((a[0, 0], 7)), [A[0, 0], 7]),
        (lambda a, z: tracer.gather(a, 1, index), np.take_along_axis(A, index, 1)),
        (lambda a, z: tracer.layer_norm(a, [3], B[0], B[1], 0.5), standard * B[0] + B[1]),
        (lambda a, z: tracer.einsum("ij,jk,bkl->bil", a, B, z, path=[(1, 2), (0, 1)]), A @ B @ Z),
        (lambda a, z: tracer.einsum("ij,ij", [a, a]), (A * A).sum()),
        (lambda a, z: tracer.svd(z, False)[1], np.linalg.svdvals(Z)),
    ]
    assert_traces_to(assay, lambda a, z: [call(a, z) for call, _ in pairs], (A, Z), [right for _, right in pairs])


def random_subscript(random, shape):
    def item(extent):
        if random.random() < 0.3:
            return int(random.integers(-extent, extent))
        start, stop = (None if random.random() < 0.4 else int(random.integers(-6, 7)) for _ in range(2))
        return slice(start, stop, [None, 1, 2, 3, -1, -2][random.integers(6)])

    items = [item(extent) for extent in shape]
    first, last = sorted(random.integers(0, len(shape) + 1, 2))
    items[first:last] = [...]
    for _ in range(random.integers(3)):
        items.insert(random.integers(len(items) + 1), None)
    return tuple(items)


def test_subscripts_choose_what_numpy_does(assay):
    random = np.random.default_rng(1)
    x = np.arange(60.0).reshape(3, 4, 5)
    keys = [random_subscript(random, x.shape) for _ in range(300)]
    keys += [1, (), [2, -3], (slice(None), np.array([[1, 0], [3, -1]])), (..., [4], None), np.int32(2), []]
    assert_traces_to(assay, lambda x: [x[key] for key in keys], (x,), [x[key] for key in keys])
    index = np.array([[3, 0], [1, 1]])
    assert_traces_to(assay, lambda x, i: [x[:, i], x[i[1, 0]]], (x, index), [x[:, index], x[1]])


def test_every_op_of_the_table_is_a_function_and_a_method():
    names = tracer._core.op_names()
    assert {"svd", "einsum", "erfcx", "concatenate"} <= set(names) <= set(dir(tracer))
    assert set(names) & set(tracer.__all__) == {"trace"}

    def body(x):
        assert all(callable(getattr(x, name)) for name in names if name not in ("real", "imag"))
        return tracer.expit(x).gelu(approximate="tanh")

    assert steps_of(tracer.trace(body, A).json) == ["sigmoid", "gelu"]


@pytest.mark.parametrize(
    ("dtype", "shape", "number", "result"),
    [
        ("float32", [], 2.0, "float32"),
        ("float32", [2], np.float64(2), "float32"),
        ("bfloat16", [2], 2, "bfloat16"),
        ("float32", [], 1j, "complex64"),
        ("complex64", [2], 2.0, "complex64"),
        ("int32", [], 2, "int32"),
        ("int32", [2], 0.5, "float64"),
        ("bool", [2], 2, "int64"),
        ("float32", [2], np.ones(2), "float64"),
    ],
)
def test_number_takes_the_dtype_beside_it(dtype, shape, number, result):
    x = tracer.normal(shape, dtype) if dtype == "bfloat16" else np.ones(shape, dtype)
    case = tracer.trace(lambda x: x * number, x)
    assert case.outputs["out"].dtype == result
    assert ("to" in steps_of(case.json)) == (result != dtype)


def test_function_is_traced_once_for_each_signature(assay):
    traced = []

    @tracer.function
    def scaled(pair, factor):
        traced.append(factor)
        return {"sum": (pair[0] + pair[1]) * factor, "factor": factor}

    def body(a, b):
        results = [
            scaled((a, b), 2),
            scaled((b, B), 2),
            scaled((a[0], b), 2),
            scaled((a, b), 0.0),
            scaled((a, b), -0.0),
        ]
        return [each["sum"] + each["factor"] for each in results]

    expected = [2 * (A + B) + 2, 4 * B + 2, 2 * (A[0] + B) + 2, 0 * A, 0 * A]
    assert_traces_to(assay, body, (A, B), expected)
    assert traced == [2, 2, 0, 0]
    # Another program needs functions of its own.
    assert len(tracer.trace(body, A, B).json["functions"]) == 4


def test_functions_use_the_tensors_around_them_as_they_now_are(assay):
    def body(a, b):
        shifted = tracer.function(lambda x: tracer.loop(2, lambda y: y + shift, x))
        shift = b
        first = shifted(a)
        shift = a * b
        return [first, shifted(a), tracer.function(lambda: b)()]

    assert_traces_to(assay, body, (A, B), [A + 2 * B, A + 2 * A * B, B])


def test_loop_carries_a_nest_and_stays_a_loop(assay):
    Pair = namedtuple("Pair", ["left", "right"])

    def step(state, factor, shift):
        left, right = state["pair"]
        return {"total": state["total"] + state["pair"].left.sum(), "pair": Pair(right * factor, left + shift)}

    def body(a, b, count):
        end = tracer.loop(count, step, {"pair": Pair(a, b), "total": 0.0}, b, 1)
        return [*end["pair"], end["total"]]

    state = {"pair": Pair(A, B), "total": 0.0}
    for count in range(4):
        assert_traces_to(assay, body, (A, B, count), [*state["pair"], state["total"]])
        state = step(state, B, 1)
    assert steps_of(tracer.trace(body, A, B, 10**6).json) == ["constant", "loop"]


def test_gradient_has_the_nest_of_its_argument(assay):
    def body(a, b, z):
        def loss(power, pair, c, z):
            return (pair[0] ** power * pair[1] * c * a).sum() + (z * z.conj()).real.sum()

        value, (by_z, by_pair) = tracer.value_and_grad(loss, argnums=(3, 1))(2, [a, b], B, z)
        return [value, by_z, *by_pair, tracer.value_and_grad(tracer.sin)(0.5)[1]]

    value = (A**3 * B**2).sum() + (abs(Z) ** 2).sum()
    assert_traces_to(assay, body, (A, B, Z), [value, 2 * Z, 2 * A**2 * B**2, A**3 * B, np.cos(0.5)])


def test_case_names_its_inputs_and_outputs(assay):
    def body(mps, label, *rest):
        return {"mps": [2 * each for each in mps], label: rest[0]["é"], "one": 1}

    case = tracer.trace(
        body, [A[:, ::-1], tracer.uniform(50, low=3, high=4)], 'a "b"', {"é": Z}, checks=["value", "vjp"]
    )
    assert list(case.json["inputs"]) == ["mps[0]_in", "mps[1]_in", "rest[0][é]"]
    assert case.json["checks"] == ["value", "vjp"]
    values = evaluate(assay, case.json)
    assert list(values) == ["mps[0]", "mps[1]", 'a "b"', "one"]
    np.testing.assert_array_equal(values["mps[0]"], 2 * A[:, ::-1])
    np.testing.assert_array_equal(values['a "b"'], Z)
    assert 6 <= values["mps[1]"].min() < values["mps[1]"].max() <= 8


def test_inputs_keep_their_values():
    def data(array):
        return tracer.trace(lambda x: x, array).json["inputs"]["x"]["data"]

    assert data(np.array([np.nan, -np.inf, 5e-324], ">f8")) == ["nan", "-inf", 5e-324]
    assert data(np.array(complex(np.inf, 0.5), np.complex64)) == [["inf", 0.5]]
    assert data(np.asfortranarray([[1, 2], [3, 4]])) == [1, 2, 3, 4]


def leak(x):
    kept = []
    tracer.function(lambda y: kept.append(y + 1) or y)(x)
    return kept[0] * x


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: x @ x[:2], "matmul: cannot multiply shapes [3, 3] and [2, 3]"),
        (lambda x: x.sum(kepdim=True), "sum: unknown attribute 'kepdim'; did you mean 'keepdim'?"),
        (lambda x: x.sum(0, dim=1), "sum: attribute 'dim' is given twice"),
        (lambda x: x.exp(2), "exp: unexpected argument 2"),
        (lambda x: x.layer_norm([3], bias=x[0]), "operands are passed by position"),
        (lambda x: tracer.cat([x, "x"]), "expected a tensor, an array or a number, found 'x'"),
        (lambda x: x[:, -4], "index -4 is out of range for axis 1, of size 3"),
        (lambda x: x[[0, 3]], "index 3 is out of range"),
        (lambda x: x[0, 0, 0], "too many for a tensor of rank 2"),
        (lambda x: x.relu()[[0], [1]], "one list or tensor of indices"),
        (lambda x: x.relu()[x > 0], "a mask for axis 0 must have shape [3], not [3, 3]"),
        (lambda x: x.to("int32") + 2**40, "does not fit int32"),
        (lambda x: x + np.ones(3, np.uint16), "unknown dtype 'uint16'"),
        (lambda x: x + np.array(2**53), "beyond 2**53 - 1"),
        (lambda x: tracer.constant(1j, "float64"), "float64 cannot hold complex128 values"),
        (lambda x: x + tracer.normal(3), "a random tensor is an input"),
        (lambda x: tracer.loop(2, lambda s: [s[0][1:]], [x]), "turns state[0] from Tensor(float64[3, 3]) into"),
        (lambda x: tracer.loop(2, lambda s: s[:1], [x, x]), "lacks state[1]"),
        (lambda x: tracer.value_and_grad(tracer.exp)(x), "must return one real scalar"),
        (lambda x: tracer.function(lambda y: None)(x), "must return a tensor, not None"),
        (leak, "made inside another traced function"),
        (lambda x: None, "returned None"),
    ],
)
def test_step_that_no_program_can_hold_is_named(body, message):
    with pytest.raises(tracer.TraceError, match=re.escape(message)):
        tracer.trace(body, A)
    with pytest.raises(tracer.TraceError, match="tensors exist only in a function"):
        tracer.exp(A)


def test_misspelt_op_gets_a_suggestion():
    with pytest.raises(AttributeError, match="did you mean 'einsum'"):
        tracer.trace(lambda x: tracer.einsun("ii", x), A)
    with pytest.raises(AttributeError, match="did you mean 'reshape'"):
        tracer.trace(lambda x: x.rehsape(9), A)


def test_expm_is_not_taken_for_exp():
    with pytest.raises(AttributeError, match=r"write assay\.matrix_exp"):
        tracer.trace(lambda x: tracer.expm(x), A)


@pytest.mark.parametrize(
    ("body", "op"),
    [(np.linalg.det, "det"), (np.exp, "exp"), (tracer.trace, "trace"), (lambda x: x.sum(keepdims=True), "sum")],
)
def test_a_function_for_numpy_is_recorded_as_one(body, op):
    assert op in steps_of(tracer.trace(body, A).json)
