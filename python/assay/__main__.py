"""Starts the command that an installed package carries, and tells it of this environment."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

LIBRARIES = ("torch", "jax", "numpy")


def main() -> None:
    package = Path(__file__).parent
    # A checkout of a library in the current folder is no installation of it.
    sys.path[:] = [folder for folder in sys.path if folder != os.getcwd() or Path(folder) == package.parent]
    found = [name for name in LIBRARIES if (spec := importlib.util.find_spec(name)) and spec.origin]
    os.environ.update(
        ASSAY_PACKAGE=str(package), ASSAY_PACKAGE_PYTHON=sys.executable, ASSAY_PACKAGE_LIBRARIES=",".join(found)
    )
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(package / "bin" / "assay", ["assay", *sys.argv[1:]])


if __name__ == "__main__":
    main()
