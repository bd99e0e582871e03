"""Sets up the process for one library, then serves requests."""

import argparse
import gc
import importlib
import json
import os
import socket
import sys
import warnings
from typing import TYPE_CHECKING

from .relay import MEMORY_DESCRIPTOR, SOCKET_DESCRIPTOR, relay

if TYPE_CHECKING:
    from .runtime import Runtime


def environment_for(library: str, threads: int, device: str) -> dict[str, str]:
    """The variables that must be in place before the library, or NumPy, is imported."""
    variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    if library == "torch":
        # A pool of compiler processes would stay alive next to the timer.
        variables |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHDYNAMO_DISABLE": "0", "TORCH_COMPILE_DISABLE": "0"}
    if library == "jax":
        # XLA sizes its thread pools by PJRT_NPROC. XLA_FLAGS does not limit them.
        variables |= {"PJRT_NPROC": str(threads), "JAX_PLATFORMS": "cpu", "JAX_DISABLE_JIT": "0"}
    if device == "cuda":
        # Triton's products take TF32 unless told otherwise. The other variable binds all of NVIDIA's libraries.
        variables |= {"TRITON_F32_DEFAULT": "ieee", "NVIDIA_TF32_OVERRIDE": "0"}
    if device == "cuda-tf32":
        variables |= {"TRITON_F32_DEFAULT": "tf32"}
    if library == "jax" and device != "cpu":
        # By default JAX takes three quarters of the card, which the other subjects share.
        variables |= {"JAX_PLATFORMS": "cuda,cpu", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    return variables


def start_runtime(arguments: argparse.Namespace) -> "Runtime":
    """Imports the library. These modules import NumPy, so they wait until the variables are in place."""
    if arguments.adapter:
        from .adapter import AdapterRuntime

        sys.dont_write_bytecode = True  # The adapter's folder is the user's.
        return AdapterRuntime(arguments.library, arguments.adapter)
    if arguments.array_api:
        from .array_api import ArrayApiRuntime

        return ArrayApiRuntime(arguments.library, arguments.array_api)
    module = importlib.import_module(f".{arguments.library}_runtime", __package__)
    runtime: Runtime = module.start(arguments.threads, os.environ.get("ASSAY_COMPILE_CACHE") or None)
    return runtime


def main() -> None:
    parser = argparse.ArgumentParser(prog="assay_worker", description="A worker process. assay starts it.")
    parser.add_argument("library", help="one with a module LIBRARY_runtime here, or a name for the user's own")
    parser.add_argument("--adapter", help="the user's file that describes the library")
    parser.add_argument("--array-api", help="the library's module, if it follows the Array API standard")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=("cpu", "cuda", "cuda-tf32"), default="cpu")
    parser.add_argument("--kernel-file", help="a Python file or a shared library")
    parser.add_argument("--kernel", help="its function, which runs in place of every program")
    arguments = parser.parse_args()
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    if relay("worker"):
        return
    try:
        # A compiler that inherited the socket would hide this process's death.
        os.set_inheritable(SOCKET_DESCRIPTOR, False)
        os.set_inheritable(MEMORY_DESCRIPTOR, False)
        connection = socket.socket(fileno=SOCKET_DESCRIPTOR)
    except OSError:
        parser.error("descriptor 3 must be a socket and descriptor 4 a file")

    variables = environment_for(arguments.library, arguments.threads, arguments.device)
    if arguments.device != "cpu":
        # From the user's shell, these would overrule the device.
        os.environ.pop("TRITON_INTERPRET", None)
        os.environ.pop("NVIDIA_TF32_OVERRIDE", None)
    os.environ.update(variables)
    # Warnings cost time in a timer, and crowd out the output that explains a crash.
    warnings.simplefilter("ignore")

    from .kernel import LoadError, load_kernel
    from .linux import remove_openmp_registration
    from .memory import SharedMemory
    from .server import Server

    try:
        runtime = start_runtime(arguments)
        remove_openmp_registration()
        if arguments.device != "cpu":
            runtime.use_card(tf32=arguments.device == "cuda-tf32")
            runtime.device = arguments.device
            runtime.setup["TF32"] = "on" if arguments.device == "cuda-tf32" else "off"
        runtime.setup.update(variables)
        kernel = load_kernel(arguments.kernel_file, arguments.kernel, runtime) if arguments.kernel else None
    except LoadError as error:
        connection.sendall(json.dumps({"unloadable": str(error)}).encode() + b"\n")
        return
    gc.freeze()  # Later collections need not walk the library's modules.
    Server(runtime, SharedMemory(MEMORY_DESCRIPTOR), kernel).serve(connection, arguments.threads)


if __name__ == "__main__":
    main()
