"""Times a loop of 2×2 ops through each worker against the same loop written directly, with `assay bench`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tools"))

from beside_tenferro import CRATE, build  # noqa: E402

SUBJECTS = ["tenferro:eager", "tenferro:plain", "torch:eager", "torch:plain", "jax:eager", "numpy:eager"]


def options_for(subject: str, folder: Path) -> list[str]:
    """The direct loop comes first."""
    if not subject.startswith("tenferro"):
        function = "loop_by_functions" if subject.startswith("jax") else "loop"
        return ["--kernel", f"{HERE}/overhead/direct.py:{function}", "--arrays", subject, "--on", subject]
    if not (folder / "assay.toml").exists():
        binary = build((CRATE / "examples" / "direct_loop.rs").read_text(), folder)
        entry = f'command = {json.dumps([str(binary)])}\nmodes = ["eager", "plain"]'
        (folder / "assay.toml").write_text(f"assay_subjects = 1\n[subjects.direct]\n{entry}\n")
    return ["--on", f"{subject.replace('tenferro', 'direct')},{subject}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS)
    parser.add_argument("--restarts", default="8")
    arguments = parser.parse_args()
    bench = [os.path.join(os.environ["ASSAY_BUILD"], "assay"), "bench", f"{HERE}/overhead/loop.py", "--json"]
    print("the worker's time over the direct loop's")
    with tempfile.TemporaryDirectory() as folder:
        for subject in arguments.subjects:
            command = [*bench, "--restarts", arguments.restarts, *options_for(subject, Path(folder))]
            process = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if process.returncode != 0:
                raise SystemExit(process.stdout + process.stderr)
            (row,) = json.loads(process.stdout)["results"]
            each_op = row["of_subject"]["seconds"] / 800 * 1e9
            interval = f"{1 / row['high']:.3f} to {1 / row['low']:.3f}"
            print(f"{subject:15} {1 / row['ratio']:.3f} ({interval}), at {each_op:.0f} ns an op", flush=True)


if __name__ == "__main__":
    main()
