"""What a record leaves unsaid, and assay recovers: pivots, the order of eigenvalues, signs and observables."""

import numpy as np
import pytest
from oracle_helpers import record, tensor_map, write_records

A = np.array([[2.0, 0.5, 0.25], [0.125, -1.0, 0.75], [0.5, 0.25, 4.0]])
B = np.array([[1.0], [-2.0], [0.5]])


def pattern_like(array):
    return np.cos(np.arange(array.size)).reshape(array.shape).astype(array.dtype)


def differenced(op, function, **inputs):
    """A record whose derivatives are central differences. `function` returns the outputs by name."""

    def slopes(direction):
        up, down = (function(**{k: x + h * direction.get(k, 0) for k, x in inputs.items()}) for h in (1e-5, -1e-5))
        return {name: (up[name] - down[name]) / 2e-5 for name in up}

    def partial(name, unit):
        return sum(np.vdot(cotangent[key], each).real for key, each in slopes({name: unit}).items())

    direction = {name: pattern_like(x) for name, x in inputs.items()}
    cotangent = {name: pattern_like(y) for name, y in function(**inputs).items()}
    gradient = {
        name: np.reshape([partial(name, unit.reshape(x.shape)) for unit in np.eye(x.size)], x.shape)
        for name, x in inputs.items()
    }
    entry = record(op, inputs, direction, 0.0, 0.0, gradient)
    (probe,) = entry["probes"]
    probe["cotangent"] = tensor_map(cotangent)
    probe["pytorch_ref"]["jvp"] = probe["fd_ref"]["jvp"] = tensor_map(slopes(direction))
    return entry


def assert_reference_agrees(fresh, entry):
    """Differences have some nine right digits. Another order, sign or pivot would leave none."""
    reply = fresh.json("oracle", "audit", write_records(fresh, entry), status=None)
    assert reply["counts"]["ok"] + len(reply["off"]) == sum(reply["counts"].values()) >= 2
    assert all(each["overall_digits"] > 7 for each in reply["off"])


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_eigenvalues_are_put_in_the_records_order(fresh, order):
    entry = differenced("eigvals", lambda a: {"value": np.sort_complex(np.linalg.eigvals(a))[order]}, a=A)
    assert_reference_agrees(fresh, entry)


@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0, 1], [1, 0, 2]])
def test_the_pivots_of_a_solve_are_found(fresh, rows):
    def solve(a, b):
        return {"value": np.linalg.solve((np.tril(a, -1) + np.eye(3)) @ np.triu(a), b[rows])}

    assert_reference_agrees(fresh, differenced("lu_solve", solve, a=A, b=B))


def test_qr_has_lapacks_signs(fresh):
    assert (np.linalg.qr(A).R.diagonal() < 0).any()
    entry = differenced("qr", lambda a: dict(zip(("output_0", "output_1"), np.linalg.qr(a), strict=True)), a=A)
    assert_reference_agrees(fresh, entry)


def test_an_svd_is_observed_free_of_its_gauge(fresh):
    def observed(a):
        u, s, vh = np.linalg.svd(a, full_matrices=False)
        return {"s": s, "u": abs(u), "vh": abs(vh), "uvh": u @ vh}

    entry = differenced("svd", observed, a=A[:, :2])
    assert_reference_agrees(fresh, {**entry, "observable": {"kind": "svd_uvh_product"}})


def test_a_loss_that_depends_on_phases_is_expected_to_be_declined(assay):
    entry = record("svd", {"a": A + 1j * A.T}, {}, 0.0, 0.0, {}, dtype="complex128", family="gauge_ill_defined")
    name = write_records(assay, {**entry, "expected_behavior": "error", "probes": []})
    results = assay.json("replay", name, "--on", "torch", "--stored")["results"]
    assert [(each["check"], each["grade"]) for each in results] == [("vjp", "ok")]
