"""Sets up the process for one library, then serves requests."""

import argparse
import gc
import importlib
import json
import os
import socket
import warnings

SOCKET_DESCRIPTOR = 3
MEMORY_DESCRIPTOR = 4


def environment_for(library: str, threads: int) -> dict[str, str]:
    """The variables that must be in place before the library, or NumPy, is imported."""
    variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    if library == "torch":
        # A pool of compiler processes would stay alive next to the timer.
        variables |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHDYNAMO_DISABLE": "0", "TORCH_COMPILE_DISABLE": "0"}
    if library == "jax":
        # XLA sizes its thread pools by PJRT_NPROC. XLA_FLAGS does not limit them.
        variables |= {"PJRT_NPROC": str(threads), "JAX_PLATFORMS": "cpu", "JAX_DISABLE_JIT": "0"}
    return variables


def main() -> None:
    parser = argparse.ArgumentParser(prog="assay_worker", description="A worker process. assay starts it.")
    parser.add_argument("library", choices=("torch", "jax", "numpy"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--kernel-file", help="a Python file or a shared library")
    parser.add_argument("--kernel", help="its function, which runs in place of every program")
    arguments = parser.parse_args()
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    try:
        # A compiler that inherited the socket would hide this process's death.
        os.set_inheritable(SOCKET_DESCRIPTOR, False)
        os.set_inheritable(MEMORY_DESCRIPTOR, False)
        connection = socket.socket(fileno=SOCKET_DESCRIPTOR)
    except OSError:
        parser.error("descriptor 3 must be a socket and descriptor 4 a file")

    variables = environment_for(arguments.library, arguments.threads)
    os.environ.update(variables)
    # Warnings cost time in a timer, and crowd out the output that explains a crash.
    warnings.simplefilter("ignore")

    from .kernel import LoadError, load_kernel
    from .memory import SharedMemory
    from .server import Server

    module = importlib.import_module(f".{arguments.library}_runtime", __package__)
    runtime = module.start(arguments.threads, os.environ.get("ASSAY_COMPILE_CACHE") or None)
    runtime.setup.update(variables)
    try:
        kernel = load_kernel(arguments.kernel_file, arguments.kernel, runtime) if arguments.kernel else None
    except LoadError as error:
        connection.sendall(json.dumps({"unloadable": str(error)}).encode() + b"\n")
        return
    gc.freeze()  # Later collections need not walk the library's modules.
    Server(runtime, SharedMemory(MEMORY_DESCRIPTOR), kernel).serve(connection, arguments.threads)


if __name__ == "__main__":
    main()
