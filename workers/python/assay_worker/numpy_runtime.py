"""NumPy as the library under test."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .linux import loaded_blas
from .memory import HostTensor
from .numpy_dialect import NumpyDialect
from .runtime import Outputs, Poison, Runtime

UNSUPPORTED = re.compile(
    r"not supported|unsupported in linalg|did not contain a loop|not defined on empty arrays"
    r"|module '[\w.]+' has no attribute|unexpected keyword argument"
)


def poison_numpy() -> None:
    def poison(array: Any) -> None:
        if array.dtype.kind in "fc":
            array.ravel("K").view(np.uint8).fill(0xFF)

    for name in ("empty", "empty_like"):
        Poison.install(np, name, poison)


class NumpyRuntime(Runtime):
    declarations = (
        {"op": "angle", "kind": "signed_zero", "source": "the notes of numpy.angle: it follows arctan2 at zero"},
    )

    def __init__(self, threads: int, compile_cache: str | None) -> None:
        if np.lib.NumpyVersion(np.__version__).major < 2:
            # Its promotion of scalars, complex sign and solve mean something else.
            raise SystemExit(f"assay checks NumPy 2.0 or later, and this is {np.__version__}")
        self.dialect = NumpyDialect()
        self.version = np.__version__
        self.commit = np.version.git_revision or None
        self.blas = loaded_blas()
        self.setup = {"floating-point warnings": "off"}

    def from_host(self, tensor: HostTensor) -> Any:
        return tensor.array

    def to_host(self, tensor: Any) -> HostTensor:
        array = np.asarray(tensor)
        return HostTensor(array.dtype.name, array.astype(array.dtype.newbyteorder("="), copy=False))

    def forcing(self, call: Callable[[], Outputs]) -> Callable[[], Outputs]:
        if all(np.asarray(output).flags.c_contiguous for output in call()):
            return call
        return lambda: [np.asarray(output, order="C") for output in call()]

    def entered(self, mode: str) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def poison_fresh_memory(self) -> None:
        poison_numpy()

    def status_of(self, error: Exception) -> str:
        if isinstance(error, NotImplementedError) or UNSUPPORTED.search(str(error)):
            return "unsupported"
        return "refused" if isinstance(error, np.linalg.LinAlgError) else "error"


start = NumpyRuntime
