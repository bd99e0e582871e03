"""Times the reference against mpmath on the same finite differences, and on one core against all of them."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath
from mpmath import mp

DRIVER = Path(os.environ["ASSAY_BUILD"]) / "time_reference"
STEP_BITS, PRECISION = 50, 256
AGREEING_DIGITS = 25
SECONDS, ROUNDS = 0.3, 3
ORDER, LARGE_ORDER, LENGTH = 5, 12, 100

Numbers = list[Any]


@dataclass(frozen=True)
class Problem:
    family: str
    shapes: list[list[int]]
    # An op, its operands, its results and its attributes. The inputs are a and b, and the output is y.
    steps: list[tuple[str, str, str, dict[str, Any]]]
    output: list[int]
    in_mpmath: Callable[..., Numbers]


def square(elements: Numbers) -> Any:
    return mp.matrix([elements[row * ORDER : (row + 1) * ORDER] for row in range(ORDER)])


def eigenvector_moduli(a: Numbers) -> Numbers:
    return [abs(x) for x in mp.eigsy(square(a) + square(a).T)[1]]


def polar_factor(a: Numbers) -> Numbers:
    u, _, vh = mp.svd_r(square(a))
    return list(u * vh)


def elementwise(op: str) -> Problem:
    function = getattr(mp, op)
    return Problem("elementwise", [[LENGTH]], [(op, "a", "y", {})], [LENGTH], lambda a: list(map(function, a)))


MATRIX = [ORDER, ORDER]
PROBLEMS = [
    *map(elementwise, ["exp", "log", "sin", "tanh", "atan", "erf"]),
    Problem(
        "solve", [MATRIX, [ORDER]], [("solve", "a b", "y", {})], [ORDER], lambda a, b: list(mp.lu_solve(square(a), b))
    ),
    Problem(
        "eigh",
        [MATRIX],
        [
            ("transpose", "a", "t", {"dim0": 0, "dim1": 1}),
            ("add", "a t", "h", {}),
            ("eigh", "h", "w v", {}),
            ("abs", "v", "y", {}),
        ],
        MATRIX,
        eigenvector_moduli,
    ),
    Problem("svd", [MATRIX], [("svd", "a", "u s vh", {}), ("matmul", "u vh", "y", {})], MATRIX, polar_factor),
]


def drawn(shape: list[int], source: random.Random) -> dict[str, Any]:
    # With magnitudes in [1, 2), assay's step is exactly 2^-STEP_BITS.
    return {"dtype": "float64", "shape": shape, "data": [source.uniform(1, 2) for _ in range(int(mp.fprod(shape)))]}


def case_of(problem: Problem, check: str) -> dict[str, Any]:
    source = random.Random(0)
    inputs, direction = (
        {name: drawn(shape, source) for name, shape in zip("ab", problem.shapes, strict=False)} for _ in range(2)
    )
    return {
        "assay_case": 1,
        "inputs": inputs,
        "ops": [
            {"op": op, "in": used.split(), "out": made.split(), "attrs": attrs}
            for op, used, made, attrs in problem.steps
        ],
        "outputs": ["y"],
        "checks": [check],
        "direction": direction,
        "cotangent": {"y": drawn(problem.output, source)},
    }


def mpmath_derivative(problem: Problem, case: dict[str, Any]) -> Callable[[], Numbers]:
    """The fewest evaluations that give the check: none at the centre, and one pair for an elementwise gradient."""
    x, v, (w,) = (
        [[mp.mpf(each) for each in t["data"]] for t in case[key].values()]
        for key in ("inputs", "direction", "cotangent")
    )
    step = mp.ldexp(1, -STEP_BITS)

    def slopes(along: list[Numbers]) -> Numbers:
        up, down = (
            problem.in_mpmath(
                *([a + side * b if b else a for a, b in zip(*pair, strict=True)] for pair in zip(x, along, strict=True))
            )
            for side in (step, -step)
        )
        width = 2 * step
        return [(a - b) / width for a, b in zip(up, down, strict=True)]

    if case["checks"] == ["jvp"]:
        return lambda: slopes(v)
    if problem.family == "elementwise":
        return lambda: [a * b for a, b in zip(slopes([[1] * LENGTH]), w, strict=True)]
    places = [(k, i) for k, each in enumerate(x) for i in range(len(each))]
    units = [[[int((k, i) == place) for i in range(len(each))] for k, each in enumerate(x)] for place in places]
    return lambda: [mp.fdot(slopes(unit), w) for unit in units]


def time_mpmath(derivative: Callable[[], Numbers]) -> float:
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        derivative()
        calls += 1
    return (time.perf_counter() - start) / calls


def time_assay(case: dict[str, Any], cpus: set[int]) -> tuple[float, Numbers]:
    os.sched_setaffinity(0, cpus)
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(case, file)
        file.flush()
        reply = json.loads(subprocess.check_output([DRIVER, file.name, str(STEP_BITS), str(PRECISION), str(SECONDS)]))
    return reply["seconds"], [mp.mpf(real) for real, _ in reply["values"]]


def speed_up(problem: Problem, check: str, cpu: int) -> float:
    case = case_of(problem, check)
    derivative = mpmath_derivative(problem, case)
    right, ratios = derivative(), []
    for _ in range(ROUNDS):
        seconds, values = time_assay(case, {cpu})
        if max(abs(a - b) for a, b in zip(values, right, strict=True)) > max(map(abs, right)) / 10**AGREEING_DIGITS:
            raise SystemExit(f"assay and mpmath disagree on the {check} of {problem.steps}")
        ratios.append(time_mpmath(derivative) / seconds)
    return statistics.median(ratios)


def main() -> None:
    subprocess.run([Path(__file__).resolve().parent.parent / "dev", "build", DRIVER.name], check=True)
    mp.prec = PRECISION
    cpus = os.sched_getaffinity(0)
    print(f"mpmath {mpmath.__version__} on {mpmath.libmp.BACKEND} integers; its time over assay's, on one core")
    families: dict[str, list[float]] = {}
    for problem in PROBLEMS:
        jvp, vjp = (speed_up(problem, check, min(cpus)) for check in ("jvp", "vjp"))
        families.setdefault(problem.family, []).extend([jvp, vjp])
        name = problem.steps[0][0] if problem.family == "elementwise" else problem.family
        print(f"  {name:12} jvp {jvp:5.1f}   vjp {vjp:5.1f}")
    means = {family: statistics.geometric_mean(ratios) for family, ratios in families.items()}
    print(", ".join(f"{family} {mean:.1f}" for family, mean in means.items()))
    print(f"geometric mean {statistics.geometric_mean(means.values()):.1f}")

    shape = [LARGE_ORDER, LARGE_ORDER]
    large = case_of(Problem("svd", [shape], PROBLEMS[-1].steps, shape, polar_factor), "vjp")
    gains = [time_assay(large, {min(cpus)})[0] / time_assay(large, cpus)[0] for _ in range(ROUNDS)]
    gain = statistics.median(gains)
    print(f"one gradient of an SVD of {shape} on {len(cpus)} cores: {gain:.2f} times as fast as on one")


if __name__ == "__main__":
    main()
