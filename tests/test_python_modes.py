"""The Python worker on the real libraries: functions, loops and derivatives in each mode."""

import numpy as np
import pytest

import assay as tracer

H = np.array([[0.5, -0.25], [0.125, 0.75]]) + 1j * np.array([[0.25, 0.5], [-0.375, 0.125]])
V = np.array([0.75 - 0.5j, 0.25 + 1j])
ALL_CHECKS = ["value", "jvp", "vjp", "jvp2", "hvp", "jvp3", "third"]
ALL_MODES = {"f", "r", "ff", "fr", "rr", "fff", "ffr", "rrr"}


@tracer.function
def step(v, h):
    return (h @ v).sin() * v.conj()


def iterate(h, v):
    return tracer.loop(2, step, v, h)


def energy_and_gradient(h, v):
    return tracer.value_and_grad(lambda h: iterate(h, v).real.sum())(h)


def grades(assay, subject, body, *arguments, checks):
    """By mode of differentiation, or by "value"."""
    tracer.trace(body, *arguments, checks=checks).save(assay.folder / "case.json")
    results = assay.json("check", "case.json", "--on", subject, status=None)["results"]
    return {result["mode"] or "value": result["grade"] for result in results}


@pytest.mark.parametrize("subject", ["torch", "jax", "jax:compiled"])
def test_complex_derivatives_pass_through_a_loop_in_every_nesting(assay, subject):
    assert grades(assay, subject, iterate, H, V, checks=ALL_CHECKS) == dict.fromkeys({"value", *ALL_MODES}, "ok")


def test_torch_compiles_a_loop_and_its_derivatives(assay):
    found = grades(assay, "torch:compiled", iterate, H.real, V.real, checks=["value", "jvp", "vjp"])
    assert found == {"value": "ok", "f": "ok", "r": "ok"}


@pytest.mark.parametrize("subject", ["numpy", "torch:plain"])
def test_a_subject_without_autodiff_gives_values_alone(assay, subject):
    found = grades(assay, subject, iterate, H, V, checks=["value", "jvp", "vjp"])
    assert found == {"value": "ok", "f": "unsupported", "r": "unsupported"}


@pytest.mark.parametrize("subject", ["torch", "jax", "jax:compiled"])
def test_a_programs_own_gradient_has_the_contracts_convention(assay, subject):
    assert grades(assay, subject, energy_and_gradient, H, V, checks=["value"]) == {"value": "ok"}


@pytest.mark.parametrize("subject", ["torch", "jax"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "complex64"])
def test_narrow_tensors_cross_to_the_library_and_back(assay, subject, dtype):
    found = grades(assay, subject, lambda x: (x * x).T, tracer.normal((2, 3), dtype), checks=["value", "vjp"])
    assert found == {"value": "ok", "r": "ok"}


@pytest.mark.parametrize("subject", ["torch", "jax", "numpy"])
def test_an_einsum_may_have_more_labels_than_the_alphabet(assay, subject):
    def chain(matrices):
        return tracer.einsum(matrices, inputs=[[at, at + 1] for at in range(60)], output=[60, 0])

    rotations = [np.array([[np.cos(at), -np.sin(at)], [np.sin(at), np.cos(at)]]) for at in range(60)]
    assert grades(assay, subject, chain, rotations, checks=["value"]) == {"value": "ok"}


@pytest.mark.parametrize("subject", ["torch", "numpy"])
def test_refusing_a_singular_matrix_is_no_crash(assay, subject):
    assert grades(assay, subject, tracer.inv, np.ones((2, 2)), checks=["value"]) == {"value": "undecided"}
