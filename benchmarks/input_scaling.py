"""How the time and memory of `assay eval` grow, from a large case of each kind to one ten times its size."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from usage import usage_of

Json = dict[str, Any]
SCALAR = {"dtype": "float64", "shape": [], "data": [2.0]}


def step(op: str, operand: str, result: str, **attrs: str) -> Json:
    return {"op": op, "in": [operand], "out": [result], "attrs": attrs}


def case(inputs: Json, ops: list[Json], **more: Json) -> Json:
    return {"assay_case": 1, "inputs": inputs, "ops": ops, "outputs": ops[-1]["out"], "checks": ["value"], **more}


def many_elements(count: int) -> Json:
    x = {"dtype": "float64", "shape": [count], "data": [at / 7 for at in range(count)]}
    return case({"x": x}, [step("neg", "x", "y")])


def many_ops(count: int) -> Json:
    return case({"x0": SCALAR}, [step("neg", f"x{at}", f"x{at + 1}") for at in range(count)])


def many_inputs(count: int) -> Json:
    return case({f"x{at}": SCALAR for at in range(count)}, [step("neg", f"x{at}", f"y{at}") for at in range(count)])


def many_functions(count: int) -> Json:
    body = {"inputs": {"x": {"dtype": "float64", "shape": []}}, "ops": [step("neg", "x", "y")], "outputs": ["y"]}
    calls = [step("call", f"x{at}", f"x{at + 1}", function=f"f{at}") for at in range(count)]
    return case({"x0": SCALAR}, calls, functions={f"f{at}": body for at in range(count)})


KINDS: dict[str, tuple[Callable[[int], Json], int]] = {
    "elements": (many_elements, 100_000),
    "ops": (many_ops, 10_000),
    "inputs": (many_inputs, 100),
    "functions": (many_functions, 100),
}


def cost(file: Path) -> tuple[float, float]:
    # An empty cache, so that the reference does its work.
    with tempfile.TemporaryDirectory() as cache:
        return usage_of("eval", file, environment={"ASSAY_CACHE": cache})


def write_case(file: Path, kind: str, count: int) -> None:
    """In a child, because the peak memory of a command starts from that of the process that starts it."""
    if os.fork() == 0:
        file.write_text(json.dumps(KINDS[kind][0](count)))
        os._exit(0)
    os.wait()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for kind, (_, usual) in KINDS.items():
            for count in (usual, 10 * usual):
                file = Path(scratch, f"{kind}{count}.json")
                write_case(file, kind, count)
                seconds, megabytes = min(cost(file) for _ in range(3))
                print(f"{count:9,} {kind:10} {seconds:6.3f} s {megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
