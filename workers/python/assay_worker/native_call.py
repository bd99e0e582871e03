"""Calls a shared library on DLPack tensors. A reproducer holds this text, so it imports nothing of ours."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any


def native_function(path: str, name: str) -> Callable[[Sequence[Any], Sequence[Any]], Callable[[], Sequence[Any]]]:
    """Given the inputs and outputs, it makes a call that fills the outputs and returns them."""
    function = getattr(ctypes.CDLL(path), name)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )

    def bind(inputs: Sequence[Any], outputs: Sequence[Any]) -> Callable[[], Sequence[Any]]:
        capsules = [[tensor.__dlpack__() for tensor in tensors] for tensors in (inputs, outputs)]
        # A managed tensor starts with its DLTensor.
        pointers = [[pointer_in(capsule, b"dltensor") for capsule in each] for each in capsules]
        read, written = ((ctypes.c_void_p * (len(each) + 1))(*each) for each in pointers)

        def call(_kept_alive: object = capsules) -> Sequence[Any]:
            if status := function(read, written):
                raise RuntimeError(f"{name} returned {status}")
            return outputs

        return call

    return bind
