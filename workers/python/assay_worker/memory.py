"""Tensors in the file that assay shares with the worker."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .program import Json

ALIGNMENT = 64
# Comparing this many bytes at a time stays in the cache.
CHUNK = 1 << 18
# NumPy lacks these dtypes, so an array of integers holds their bits.
BITS_OF = {"bfloat16": "int16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}


@dataclass(frozen=True)
class HostTensor:
    dtype: str
    array: NDArray[Any]

    def elements(self) -> list[Any]:
        return list(self.numbers().tolist())

    def numbers(self) -> NDArray[Any]:
        """The elements in a flat array, which is of float32 for a dtype that NumPy lacks."""
        flat = self.array.reshape(-1)
        if self.dtype.startswith("float8"):
            # Each is the upper end of a float16, once e4m3's exponent has gained a bit.
            bits = flat.astype(np.uint16)
            if self.dtype == "float8_e5m2":
                return (bits << 8).view(np.float16).astype(np.float32)
            numbers = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).view(np.float16).astype(np.float32) * 256
            return np.where(bits & 0x7F == 0x7F, np.float32("nan"), numbers)
        return (flat.astype(np.int32) << 16).view(np.float32) if self.dtype == "bfloat16" else flat

    def with_other_values(self) -> "HostTensor":
        """Mixes each element with its opposite and the largest, which keeps bounds, symmetry and definiteness."""
        return self._changed(_mixed)

    def scaled(self, factor: float) -> "HostTensor":
        return self._changed(lambda own: own * factor)

    def _changed(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "HostTensor":
        """Integers stay, since they may be indices."""
        own = self.numbers()
        if own.dtype.kind not in "fc" or self.dtype.startswith("float8") or own.size == 0:
            return HostTensor(self.dtype, self.array.copy())
        with np.errstate(all="ignore"):
            changed = change(own)
        if self.dtype == "bfloat16":
            changed = (changed.view(np.int32) >> 16).astype(np.int16)
        return HostTensor(self.dtype, changed.reshape(self.array.shape))


def _mixed(own: NDArray[Any]) -> NDArray[Any]:
    mixed = own[::-1] * 0.625
    mixed += own * 0.25
    # Without the largest, the sum and the trace would stay as they are.
    mixed += own.real.max(where=np.isfinite(own), initial=-np.inf) * 0.125
    np.copyto(mixed, own, where=~np.isfinite(mixed))
    return own * 0.75 if np.array_equal(own, own[::-1]) or np.array_equal(mixed, own) else mixed


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


class SharedMemory:
    """Reads and writes in loops, because one system call moves at most 2 GiB."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def read(self, tensor: Json) -> HostTensor:
        dtype, offset = tensor["dtype"], tensor["offset"]
        array = np.empty(tensor["shape"], BITS_OF.get(dtype, dtype))
        remaining = _bytes_of(array)
        while remaining:
            count = os.preadv(self._descriptor, [remaining], offset)
            if count == 0:
                raise ValueError(f"the tensor at offset {tensor['offset']} runs past the end of shared memory")
            remaining, offset = remaining[count:], offset + count
        return HostTensor(dtype, array)

    def holds(self, described: list[Json], tensors: list[HostTensor]) -> bool:
        """Whether the file has these very tensors there, bit for bit."""
        return all(
            (place["dtype"], tuple(place["shape"])) == (tensor.dtype, tensor.array.shape)
            and self._has_bytes(place["offset"], _bytes_of(tensor.array))
            for place, tensor in zip(described, tensors, strict=True)
        )

    def _has_bytes(self, offset: int, content: memoryview) -> bool:
        parts = ((at, content[at : at + CHUNK].tobytes()) for at in range(0, len(content), CHUNK))
        return all(os.pread(self._descriptor, len(part), offset + at) == part for at, part in parts)

    def write(self, tensors: Iterable[HostTensor], offset: int) -> tuple[list[Json], int]:
        """Returns the tensors as the protocol describes them, and the next free offset."""
        written = []
        for tensor in tensors:
            offset += -offset % ALIGNMENT
            written.append({"dtype": tensor.dtype, "shape": tensor.array.shape, "offset": offset})
            remaining = _bytes_of(tensor.array)
            while remaining:
                count = os.pwrite(self._descriptor, remaining, offset)
                remaining, offset = remaining[count:], offset + count
        return written, offset
