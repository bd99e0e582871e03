"""TBLIS through pytblis. docs/rivals.md says how it is used."""

import functools
import importlib.metadata
import os
import string
from collections.abc import Callable
from typing import Any

import numpy as np
import pytblis  # type: ignore[import-not-found]
from numpy.typing import NDArray

Array = NDArray[Any]
Labels = tuple[int, ...]
Shape = tuple[int, ...]

pytblis.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", "1")))

VERSION = importlib.metadata.version("pytblis")
DTYPES = {name: np.dtype(name) for name in ("float32", "float64", "complex64", "complex128")}


def from_numpy(array: Array, dtype: Any) -> Array:
    return np.asarray(array, dtype, order="C")


def to_numpy(x: Array) -> Array:
    return x


def spelt(*terms: Labels) -> list[str]:
    """Each step gets fresh letters, so that the limit on labels is not one on the whole einsum."""
    labels = dict.fromkeys(label for term in terms for label in term)
    if len(labels) > len(string.ascii_letters):
        raise NotImplementedError(f"pytblis has no contraction with over {len(string.ascii_letters)} labels")
    letters = dict(zip(labels, string.ascii_letters, strict=False))
    return ["".join(letters[label] for label in term) for term in terms]


@functools.cache
def contraction(left: Labels, right: Labels, output: Labels, shapes: tuple[Shape, Shape]) -> Callable[..., Array]:
    """Labels are read once for each shape, so that a timing is of TBLIS and not of Python's strings."""
    labelled = {*zip(left, shapes[0], strict=True), *zip(right, shapes[1], strict=True)}
    sizes = dict(labelled)
    if len(sizes) < len(labelled):
        raise NotImplementedError("TBLIS does not broadcast an axis of size 1")
    of_a, of_b, of_c = spelt(left, right, output)
    if 0 in sizes.values() or (set(left) ^ set(right)) - set(output):
        # `mult` takes neither an empty operand nor a label that is summed in one operand alone.
        return functools.partial(pytblis.contract, f"{of_a},{of_b}->{of_c}", allow_partial_trace=True)
    shape = tuple(sizes[label] for label in output)

    def multiply(a: Array, b: Array) -> Array:
        c = np.empty(shape, a.dtype)
        pytblis.mult(a, b, c, of_a, of_b, of_c)
        return c

    return multiply


def pair(a: Array, left: Labels, b: Array, right: Labels, output: Labels) -> Array:
    return contraction(left, right, output, (a.shape, b.shape))(a, b)


@functools.cache
def rearrangement(labels: Labels, output: Labels) -> Callable[..., Array]:
    return functools.partial(pytblis.transpose_add, "->".join(spelt(labels, output)))


def einsum(
    *operands: Array,
    inputs: tuple[Labels, ...],
    output: Labels,
    path: tuple[tuple[int, int], ...],
    steps: tuple[Labels, ...],
) -> Array:
    if len(set(output)) < len(output):
        raise NotImplementedError("TBLIS has no einsum that repeats a label of the output")
    if not path:
        return rearrangement(inputs[0], output)(operands[0])
    pending = list(zip(operands, inputs, strict=True))
    for (i, j), labels in zip(path, (*steps[:-1], output), strict=True):
        pending.append((pair(*pending[i], *pending[j], labels), labels))
        del pending[max(i, j)], pending[min(i, j)]
    return pending[0][0]


def matmul(a: Array, b: Array) -> Array:
    row, inner, column = -1, -2, -3
    # Axes of a batch are numbered from the last, where the two operands' line up.
    batch = tuple(reversed(range(max(a.ndim, b.ndim) - 2)))
    rows, columns = (row,) * (a.ndim > 1), (column,) * (b.ndim > 1)
    return pair(a, (*batch, *rows, inner)[-a.ndim :], b, (*batch, inner, *columns)[-b.ndim :], batch + rows + columns)


def permute(x: Array, dims: Labels) -> Array:
    return rearrangement(tuple(range(x.ndim)), dims)(x)


def transpose(x: Array, dim0: int, dim1: int) -> Array:
    return permute(x, tuple({dim0: dim1, dim1: dim0}.get(axis, axis) for axis in range(x.ndim)))


def total(x: Array, dim: Labels, keepdim: bool) -> Array:
    axes = tuple(range(x.ndim))
    result = rearrangement(axes, tuple(axis for axis in axes if axis not in dim))(x)
    return np.expand_dims(result, dim) if keepdim else result


OPS = {
    "contiguous": pytblis.ascontiguousarray,
    "einsum": einsum,
    "matmul": matmul,
    "permute": permute,
    "sum": total,
    "transpose": transpose,
}
