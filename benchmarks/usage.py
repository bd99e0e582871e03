"""What one run of the built command costs."""

import os
import subprocess
import sys
from pathlib import Path


def usage_of(*arguments: str | Path, environment: dict[str, str] | None = None) -> tuple[float, float]:
    """Its CPU seconds, and its peak memory in MB."""
    command = [Path(os.environ["ASSAY_BUILD"], "assay"), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"assay {arguments[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
