"""Shared by the tests of the tracer and of workload files."""

import numpy as np

import assay as tracer


def steps_of(function):
    return [step["op"] for step in function["ops"]]


def evaluate(assay, case):
    """The outputs of a case's JSON by name, from the reference."""
    tracer.Case(case | {"checks": ["value"]}, {}).save(assay.folder / "case.json")
    (result,) = assay.json("eval", "case.json")["results"]
    values = {}
    for name, tensor in result["values"].items():
        data = [complex(*map(float, each)) if isinstance(each, list) else float(each) for each in tensor["data"]]
        values[name] = np.reshape(data, tensor["shape"])
    return values
