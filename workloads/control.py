"""A training step through the ODE dx/dt = (A - Aᴴ) x - |x|² x, whose matrix should steer a state to a target.

The midpoint steps are unrolled, and each reads its state several times, so the graph is deep and full of paths that
meet again.
"""

from typing import Any

from _chains import suffix
from _training import training_step

import assay
from assay import Tensor

SIZE = 8
DURATION = 0.25


def miss(parameters: list[Tensor], state: Tensor, target: Tensor, steps: int) -> Any:
    generator, dt = parameters[0] - parameters[0].mH, DURATION / steps
    for _ in range(steps):
        middle = state + dt / 2 * slope(state, generator)
        state = state + dt * slope(middle, generator)
    error = state - target
    return (error * error.conj()).sum().real


def slope(state: Tensor, generator: Tensor) -> Any:
    return generator @ state - state * state.conj() * state


for dtype, counts in [("float64", (1, 2, 4, 8, 32)), ("complex128", (1, 2, 8))]:
    matrix, vector = assay.normal((SIZE, SIZE), dtype, deviation=SIZE**-0.5), assay.uniform(SIZE, dtype, low=-1)
    for count in counts:
        training_step(f"control/steps{count}{suffix(dtype)}", miss, [matrix], vector, vector, count, quick=False)
