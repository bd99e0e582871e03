"""The free energy of the 2D Ising model by Levin and Nave's tensor renormalisation group.

The couplings differ by direction, because the square lattice's symmetry would pair singular values. A tensor has the
axes (up, right, down, left).
"""

from typing import Any

import numpy as np
from _chains import Array, suffix

import assay
from assay import Tensor

HORIZONTAL, VERTICAL = 0.4, 0.3
# Each halves the lattice, so these make a torus of 1,024 spins.
STEPS = 10


def onsager() -> float:
    """ln Z per spin of the infinite lattice."""
    cosines = np.cos(2 * np.pi * np.arange(256) / 256)
    h, v = 2 * HORIZONTAL, 2 * VERTICAL
    symbol = np.cosh(h) * np.cosh(v) - np.sinh(h) * cosines[:, None] - np.sinh(v) * cosines
    return float(np.log(2) + np.log(symbol).mean() / 2)


def site_tensor(dtype: str) -> Array:
    def half_bond(coupling: float) -> Array:
        # A unitary matrix on a bond changes nothing but the numbers.
        turn = np.array([[0.6, 0.8j], [0.8j, 0.6]]) if "complex" in dtype else np.eye(2)
        return np.asarray(np.array([[1, 1], [1, -1]]) * np.sqrt([np.cosh(coupling), np.sinh(coupling)]) @ turn)

    h, v = half_bond(HORIZONTAL), half_bond(VERTICAL)
    return np.asarray(np.einsum("su,sr,sd,sl->urdl", v, h, v.conj(), h.conj()))


def split(t: Tensor, chi: int) -> tuple[Tensor, Tensor]:
    a, b, c, d = t.shape
    u, s, vh = assay.svd(t.reshape(a * b, c * d), full_matrices=False)
    root = s[:chi].sqrt()
    return (u[:, :chi] * root).reshape(a, b, -1), (root[:, None] * vh[:chi]).reshape(-1, c, d)


@assay.function
def coarse_grain(t: Tensor, chi: int) -> Any:
    up_right, down_left = split(t, chi)
    left_up, right_down = split(t.permute(3, 0, 1, 2), chi)
    pieces = (up_right, right_down, down_left, left_up)
    t = assay.einsum("wxd,azw,byz,xyc->abcd", *pieces, path=[(0, 1), (0, 1), (0, 1)])
    scale = (t * t.conj()).real.sum().sqrt()
    return t / scale, scale.log()


def free_energy(t: Tensor, chi: int) -> dict[str, Tensor]:
    log_z: Any = 0.0
    for step in range(1, STEPS + 1):
        # The site tensor has rank 2.
        t, log_scale = coarse_grain(t, chi if step > 1 else 2)
        log_z = log_z + log_scale / 2**step
    return {"log_z": log_z + assay.einsum("urur->", t).real.log() / 2**STEPS}


# The tolerance is what the bond dimension can reach. A cut at 16 would split a pair of singular values.
for bond, tolerance in [(2, 2e-2), (4, 1e-4), (8, 1e-4), (12, 1e-5), (17, 1e-6)]:
    for kind in ["float64", "complex128"] if bond in (4, 8) else ["float64"]:
        assay.workload(
            f"trg/chi{bond}{suffix(kind)}",
            free_energy,
            site_tensor(kind),
            bond,
            regime="sweeps",
            quick=bond == 8 and kind == "float64",
            checks=["value"],
            expect={"log_z": assay.near(onsager(), tolerance)},
        )
