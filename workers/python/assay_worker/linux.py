"""What the worker learns about its own process from Linux."""

import ctypes
import os
import re
from contextlib import suppress
from pathlib import Path


def _mappings() -> list[str]:
    return Path("/proc/self/maps").read_text(errors="replace").splitlines()


def near_mapping_limit() -> bool:
    return len(_mappings()) > int(Path("/proc/sys/vm/max_map_count").read_text()) // 2


def remove_openmp_registration() -> None:
    """LLVM's and Intel's OpenMP remove this file at exit, and a worker ends by SIGKILL."""
    with suppress(OSError):
        os.unlink(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")


def _mkl_version(library: ctypes.CDLL) -> str | None:
    if not hasattr(library, "MKL_Get_Version_String"):
        return None
    text = ctypes.create_string_buffer(256)
    library.MKL_Get_Version_String(text, len(text))
    return mkl_named_in(text.value.decode())


def _openblas_version(library: ctypes.CDLL) -> str | None:
    # Wheels rename the symbols of the copy that they carry.
    for name in (f"{prefix}openblas_get_config{suffix}" for prefix in ("", "scipy_") for suffix in ("", "64_")):
        if hasattr(library, name):
            configuration = getattr(library, name)
            configuration.restype = ctypes.c_char_p
            return " ".join(configuration().decode().split()[:2])
    return None


def mkl_named_in(text: str) -> str | None:
    match = re.search(r"Math Kernel Library Version (\d+(?:\.\d+)*)", text)
    return f"MKL {match[1]}" if match else None


def loaded_blas() -> str:
    """Asks the BLAS that is loaded. A build's own record may name only the interface that it was linked against."""
    paths = {line.split(maxsplit=5)[-1] for line in _mappings() if re.search(r"/lib[^/]*(blas|mkl_rt)[^/]*\.so", line)}
    libraries = [ctypes.CDLL(path) for path in sorted(paths) if Path(path).exists()]
    versions = {_mkl_version(library) or _openblas_version(library) for library in libraries}
    return ", ".join(sorted(filter(None, versions))) or "unknown"
