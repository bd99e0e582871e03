"""What the training steps share."""

from collections.abc import Callable
from typing import Any

import assay
from assay import Tensor

RATE = 0.1


def training_step(name: str, loss: Callable[..., Tensor], parameters: list[Any], *data: Any, quick: bool) -> None:
    """Declares the forward pass, the VJP and the update of `loss(parameters, *data)`."""

    def step(parameters: list[Tensor], data: tuple[Any, ...]) -> dict[str, Tensor]:
        value, gradients = assay.value_and_grad(loss)(parameters, *data)
        pairs = enumerate(zip(parameters, gradients, strict=True))
        return {"loss": value, **{f"updated{k}": p - RATE * gradient for k, (p, gradient) in pairs}}

    assay.workload(name, step, parameters, data, regime="training", quick=quick, checks=["value"])
