"""The workers' package, which is kept among assay's resources so that a subject's Python needs nothing else."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "share" / "workers" / "python"))

from assay_worker import calling, kernel, lowering, memory, relay, runtime, server

__all__ = ["calling", "kernel", "lowering", "memory", "relay", "runtime", "server"]
