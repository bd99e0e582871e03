"""The gradient of a program that reads each value twice, at ever more steps."""

import numpy as np

import assay


def gradient(start: assay.Tensor, steps: int) -> object:
    def loss(a: assay.Tensor) -> assay.Tensor:
        for _ in range(steps):
            a = a + a.T
        total: assay.Tensor = (a * a).sum()
        return total

    return assay.value_and_grad(loss)(start)


for n in (4, 6, 8, 10, 30):
    assay.workload(f"diamond/steps{n}", gradient, np.array([[1.0, 2], [3, 4]]), n, checks=["value"], quick=n < 30)
