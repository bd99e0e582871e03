"""Shows PyTorch's faults without assay: each line has its answer, then a closed form or a difference of values."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Curve = Callable[[Any], Any]

torch.set_default_dtype(torch.float64)
A = torch.tensor([[2.0, 0.5, -1.0], [0.25, 3.0, 1.0], [1.0, -0.5, 1.5]])
V = torch.tensor([[1.0, -0.5, 0.25], [0.5, 0.75, -1.0], [-0.75, 1.0, 0.5]])
STEP = 2.0**-9


def forward(curve: Curve) -> Curve:
    return lambda t: torch.func.jvp(curve, (t,), (torch.ones_like(t),))[1]


def reverse(curve: Curve) -> Curve:
    return lambda t: torch.autograd.grad(curve(t), t, create_graph=True)[0]


def difference(curve: Curve) -> Curve:
    return lambda t: (curve(t + STEP) - curve(t - STEP)) / (2 * STEP)


def show(name: str, nesting: str, function: Curve) -> None:
    """The derivative along V at A, in the modes of `nesting`, outermost first."""

    def curve(t: Any) -> Any:
        return function(A + t * V).real

    automatic: Curve = curve
    numeric: Curve = curve
    for mode in reversed(nesting):
        automatic, numeric = (forward if mode == "f" else reverse)(automatic), difference(numeric)
    try:
        got = f"{automatic(torch.zeros((), requires_grad=True)).item():.6g}"
    except RuntimeError as error:
        got = f"raises '{str(error)[:60]}'"
    print(f"{name} ({nesting}): {got}, against {numeric(torch.zeros(())).item():.6g}")


show("cholesky_inverse", "f", lambda a: torch.cholesky_inverse(a.tril())[0, 1])
show("cond", "r", lambda a: torch.linalg.cond(a, "fro"))
show("det", "ff", torch.linalg.det)
show("slogdet", "ff", lambda a: torch.linalg.slogdet(a)[1])
show("solve", "ff", lambda a: torch.linalg.solve(a, V)[0, 0])
show("tensorsolve", "ff", lambda a: torch.linalg.tensorsolve(a, V[0])[0])
show("eigvals", "fff", lambda a: (torch.linalg.eigvals(a) ** 3).sum())
show("householder_product", "ff", lambda a: torch.linalg.householder_product(a, a[0] / 4)[2, 2])
show("layer_norm", "ff", lambda a: functional.layer_norm(a, (3,))[0, 0])
show("layer_norm", "rrr", lambda a: functional.layer_norm(a, (3,))[0, 0])
show("batch_norm", "r", lambda a: functional.batch_norm(a, None, None, V[:, 0], training=True)[0, 1])
show("logcumsumexp", "rrr", lambda a: (torch.logcumsumexp(a, 0) * V).sum())
print(
    f"hardsigmoid (r): {reverse(functional.hardsigmoid)(torch.zeros((), requires_grad=True)).item()}, against {1 / 6}"
)
third = forward(forward(forward(torch.special.log_ndtr)))
print(f"log_ndtr (fff) in float32: {third(torch.tensor(-3.75).float()):.6g}, against {third(torch.tensor(-3.75)):.6g}")
