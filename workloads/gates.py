"""Two-qubit gates on a state vector with an axis for each qubit: a layer on neighbours, then one on distant pairs."""

import numpy as np
from _chains import Array, suffix

import assay
from assay import Tensor


def unitary_gate(dtype: str) -> Array:
    real, imaginary = np.random.default_rng(0).normal(size=(2, 4, 4))
    return np.linalg.qr(real + 1j * imaginary if "complex" in dtype else real).Q.reshape(2, 2, 2, 2)


def circuit(start: Tensor, gate: Tensor) -> dict[str, Tensor]:
    n, state = start.ndim, start
    axes = list(range(n))
    for a, b in [(i, i + 1) for i in range(0, n, 2)] + [(i, n - 1 - i) for i in range(n // 2)]:
        output = [n if axis == a else n + 1 if axis == b else axis for axis in axes]
        state = assay.einsum([state, gate], inputs=[axes, [n, n + 1, a, b]], output=output)
    # Of each value of the first two qubits.
    weights = (state * state.conj()).real.reshape(4, -1).sum(1) / (start * start.conj()).real.sum()
    return {"weights": weights, "overlap": (start.conj() * state).sum(), "norm": weights.sum()}


for qubits in (6, 10, 14, 18, 20):
    for kind in ("float64", "complex128"):
        assay.workload(
            f"gates/n{qubits}{suffix(kind)}",
            circuit,
            assay.uniform([2] * qubits, kind),
            unitary_gate(kind),
            regime="permutations",
            quick=qubits in (6, 14) and kind == "float64",
            checks=["value"],
            expect={"norm": assay.near(1, 1e-10)},
        )
