"""Stands in for ./dev in the manual's commands. It runs the built assay on a small part of what each asks for."""

import os
import subprocess
import sys

ASSAY = os.path.join(os.environ["ASSAY_BUILD"], "assay")
# Each of these would take long to install or to compile.
STAND_INS = {
    "torch:best": "torch",
    "torch@2.10.0": "torch",
    "tenferro-patched": "tenferro",
    "tenferro-mkl:best": "tenferro:plain",
    "julia": "numpy",
}
NARROWING = {
    "verify": {"--op": "det"},
    "fuzz": {"--seconds": None, "--cases": "4"},
    "parity": {"--seconds": None, "--cases": "2"},
    "cliffs": {"--seconds": "1"},
    "lapack": {"--draws": "1", "--largest": "3"},
    "study": {"--runs": "1", "--own-runs": "1", "--kernels": "relu"},
    "explain": {"--quick": ""},
    "support": {"--op": "sin"},
    "faults": {"--no-experiments": ""},
    "audit": {"--op": "cosh"},
    "oracle generate": {"--family": "orders", "--op": "sin"},
}


def with_options(arguments, options):
    """An empty value is a flag's, and None takes the option away."""
    for name, value in options.items():
        if name in arguments:
            at = arguments.index(name)
            del arguments[at : at + (1 if value == "" else 2)]
        if value is not None:
            arguments += [name, value] if value else [name]
    return arguments


def brief_bench(arguments):
    if "--calibrate" in arguments:
        options = arguments[arguments.index("--calibrate") :]
        return with_options(["bench", "transfer/n2", *options], {"--quick": "", "--restarts": None})
    if "." in arguments[1]:
        return with_options(arguments, {"--quick": ""})
    # The listing proves the names. One small workload is then verified on the same subjects.
    subprocess.run([ASSAY, "bench", arguments[1], "--list"], check=True, stdout=subprocess.DEVNULL)
    return ["bench", "gemm/n32", *arguments[2:], "--check"]


def brief(arguments):
    command = " ".join(arguments[: 2 if arguments[0] == "oracle" else 1])
    if command == "bench":
        return brief_bench(arguments)
    if command == "fuzz" and not {"--op", "--kernel"} & set(arguments):
        arguments += ["--op", "sin"]
    is_narrow = "--case" in arguments or (command == "audit" and not arguments[1].startswith("-"))
    return with_options(arguments, {} if is_narrow else NARROWING.get(command, {}))


if __name__ == "__main__":
    assert sys.argv[1] == "assay"
    words = [",".join(STAND_INS.get(part, part) for part in word.split(",")) for word in sys.argv[2:]]
    sys.exit(subprocess.run([ASSAY, *brief(words)]).returncode)
