"""A case file's program, evaluated exactly or with errors of the size of a rounding."""

import random
from dataclasses import dataclass, field
from typing import Any

import mpmath as mp

from . import (
    along_axes,
    convolutions,
    elementwise,
    fourier,
    layers,
    losses,
    matrices,
    pooling,
    ranking,
    resampling,
    scattering,
)
from .held import HOLDING, held
from .numbers import (
    Array,
    Number,
    OnAxis,
    UncheckedError,
    array,
    each,
    format_of,
    is_complex,
    is_floating,
    largest_size,
    on_axis,
    tensor,
)

# These round nothing.
MOVEMENTS = along_axes.MOVEMENTS | layers.MOVEMENTS | scattering.MOVEMENTS | ranking.OPS
OPS = MOVEMENTS | elementwise.OPS | along_axes.OPS | matrices.OPS | matrices.NORMS | fourier.OPS | scattering.OPS
OPS |= convolutions.OPS | pooling.OPS | resampling.OPS | layers.OPS | losses.OPS
# A sound algorithm for these answers for an operand that is near in norm, and not element by element.
NORMWISE = {*matrices.OPS, *fourier.OPS, "fft", "ifft"}
Tensors = dict[str, Array]


@dataclass(frozen=True)
class Noise:
    """Gives the same errors at each call, so that differences can be taken through them."""

    size: float
    seed: int
    # By operand, from the first call, so that they do not follow the steps of a difference.
    scales: Tensors = field(default_factory=dict)

    def factors(self, name: str) -> random.Random:
        return random.Random(f"{self.seed} {name}")

    def unit(self, x: Number, source: random.Random) -> Number:
        parts = [source.choice((-1, 1)) * source.uniform(0.5, 1) for _ in range(2)]
        return mp.mpc(*parts) if is_complex(x) else mp.mpf(parts[0])

    def by_parts(self, name: str, values: Array) -> Array:
        """As an input is rounded: zeros stay, with their signs."""
        source = self.factors(name)

        def moved(x: Number) -> Number:
            error = self.size * self.unit(x, source)
            if not is_complex(x):
                return x * (1 + error) if x else x
            z = mp.mpc(x.real * (1 + error.real), x.imag * (1 + error.imag))
            return on_axis(z, x.signs) if isinstance(x, OnAxis) else z

        return each(moved, values)

    def relative(self, name: str, values: Array) -> Array:
        """As a result is computed: a complex one may cross an axis, and so a branch cut."""
        source = self.factors(name)

        def moved(x: Number) -> Number:
            error = self.size * self.unit(x, source)
            return x * (1 + error) if x and mp.isfinite(x) else x

        return each(moved, values)

    def normwise(self, name: str, values: Array) -> Array:
        """Each member of a batch has its own scale."""
        if name not in self.scales:
            core = list(range(values.ndim))[-2:]
            self.scales[name] = along_axes.reduction(lambda lane: largest_size(array(lane)))(values, core, True)
        source = self.factors(name)
        return each(lambda x, scale: x + self.size * scale * self.unit(x, source), values, self.scales[name])


def attribute(written: Any) -> Any:
    return float(written) if written in ("inf", "-inf", "nan") else written


def in_one_field(values: Any) -> Array:
    """NumPy pads with Python's zeros, and mpmath drops imaginary parts that are zero."""
    values = array(values)
    if any(map(is_complex, values.flat)):
        return each(lambda x: x if is_complex(x) else mp.mpc(x), values)
    return each(lambda x: x if isinstance(x, mp.mpf) else mp.mpf(x), values)


def discrete_values(case: dict[str, Any]) -> set[str]:
    """The names of the masks and indices, which mpmath's numbers do not tell from the rest."""
    names = {name for name, each in case["inputs"].items() if not is_floating(each["dtype"])}
    for step in case["ops"]:
        dtype = step.get("attrs", {}).get("dtype")
        keeps_discrete = not is_floating(dtype) if dtype else names.issuperset(step["in"])
        if keeps_discrete or step["op"] in elementwise.PREDICATES:
            names.update(step["out"])
        elif step["op"] in ranking.OPS:
            names.add(step["out"][-1])
    return names


class Program:
    """Of a case as assay writes it, with every attribute present."""

    def __init__(self, case: dict[str, Any]) -> None:
        self.steps, self.outputs = case["ops"], case["outputs"]
        self.inputs: Tensors = {name: tensor(each) for name, each in case["inputs"].items()}
        self.floating = [name for name, each in case["inputs"].items() if is_floating(each["dtype"])]
        self.discrete = discrete_values(case)
        self.moving = [name for name in self.floating if case.get("direction", {}).get(name, True)]
        self.direction: Tensors = {name: tensor(each) for name, each in case.get("direction", {}).items() if each}
        self.cotangent: Tensors = {name: tensor(each) for name, each in case.get("cotangent", {}).items() if each}
        dtypes = [each["dtype"] for each in case["inputs"].values()]
        dtypes += [step["attrs"]["dtype"] for step in self.steps if step["op"] == "to"]
        formats = [format_of(dtype) for dtype in dtypes if is_floating(dtype)] or [format_of("float64")]
        self.format = max(formats, key=lambda each: each.roundoff)
        if missing := {step["op"] for step in self.steps} - {*OPS, "constant"}:
            raise UncheckedError(f"there is no formula for {', '.join(sorted(missing))}")

    def is_hermitian(self, name: str) -> bool:
        """Whether only ops on Hermitian matrices read that input."""
        readers = [step for step in self.steps if name in step["in"]]
        return bool(readers) and all(
            step["op"] in ("eigh", "eigvalsh", "cholesky") or step.get("attrs", {}).get("hermitian") for step in readers
        )

    def centre(self, inputs: Tensors, noise: Noise | None) -> Tensors | None:
        """What `values` needs for a difference about these inputs."""
        return self.values(inputs, noise) if any(step["op"] in HOLDING for step in self.steps) else None

    def values(self, inputs: Tensors, noise: Noise | None = None, centre: Tensors | None = None) -> Tensors:
        """Every value of the program, by name. What passes no derivative stays as it is in `centre`."""
        values = dict(inputs)
        # Indices, masks and pivots take no errors.
        exact = set(self.discrete)
        for step in self.steps:
            op, attrs = step["op"], {key: attribute(each) for key, each in step.get("attrs", {}).items()}
            if op == "constant":
                values[step["out"][0]] = tensor(attrs)
                exact.update(step["out"])
                continue
            operands = [values[name] for name in step["in"]]
            if centre and op in HOLDING:
                operands = held(op, attrs, operands, [centre[name] for name in step["in"]])
            if op == "scaled_dot_product_attention" and self.discrete.intersection(step["in"][3:]):
                operands[3] = layers.additive_mask(operands[3])
            if noise and op in NORMWISE:
                operands = [
                    x if name in exact else noise.normwise(f"{step['out']} {name}", x)
                    for name, x in zip(step["in"], operands, strict=True)
                ]
            if op in matrices.WITH_CUT_OFF:
                attrs["epsilon"] = 2 * self.format.roundoff
            results = OPS[op](*operands, **attrs)
            if exact.issuperset(step["in"]):
                exact.update(step["out"])
            for name, result in zip(step["out"], results if isinstance(results, tuple) else [results], strict=True):
                values[name] = in_one_field(result)
                if noise and name not in exact and op not in MOVEMENTS:
                    values[name] = noise.relative(name, values[name])
        return values
