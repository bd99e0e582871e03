"""Shared by the tests that write case files."""

import json

import mpmath
import numpy as np

mpmath.mp.dps = 60

ALL_CHECKS = ["value", "jvp", "jvp2", "jvp3", "vjp", "hvp", "third"]


def tensor(values, dtype=None):
    array = np.asarray(values)
    is_complex = np.iscomplexobj(array)
    flat = [[z.real, z.imag] for z in array.ravel().tolist()] if is_complex else array.ravel().tolist()
    return {"dtype": dtype or ("complex128" if is_complex else "float64"), "shape": list(array.shape), "data": flat}


def step(op, operands, results, **attrs):
    return {"op": op, "in": operands.split(), "out": results.split(), "attrs": attrs}


def case(inputs, *steps, outputs="y", checks=None, direction=None, cotangent=None, dtype=None):
    def tensors(named):
        return {name: tensor(values, dtype) for name, values in (named or {}).items()}

    return {
        "assay_case": 1,
        "inputs": tensors(inputs),
        "ops": list(steps),
        "outputs": outputs.split(),
        "checks": checks,
        "direction": tensors(direction),
        "cotangent": tensors(cotangent),
    }


def save(assay, content, name="case.json"):
    (assay.folder / name).write_text(json.dumps(content))
    return name


def numbers(entry):
    return [mpmath.mpc(*each) if isinstance(each, list) else mpmath.mpf(each) for each in entry["data"]]


def truth(assay, content):
    """By check, then by tensor: the elements that `eval` gives."""
    results = assay.json("eval", save(assay, content))["results"]
    return {each["check"]: {name: numbers(entry) for name, entry in each["values"].items()} for each in results}


def assert_digits(got, right, digits=25):
    right = [mpmath.mpmathify(each) for each in right]
    allowed = max(map(abs, right)) * mpmath.mpf(10) ** -digits
    for mine, theirs in zip(got, right, strict=True):
        assert abs(mine - theirs) <= allowed, f"{mine} is not {theirs}"
