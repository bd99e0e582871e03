"""Hunts PyTorch with twelve planted faults, and counts the faults and the right titles that `assay faults` gives."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ASSAY = Path(os.environ["ASSAY_BUILD"], "assay")
# By op, what its title must say.
CONDITIONS = {
    "asinh": r"the value .* large inputs, from about (49|50|51)\b",
    "det": "the gradient .* zero at singular matrices",
    "sum": "the value .* longer than 8 and no multiple of it",
    "square": "the gradient .* for complex numbers",
    "cumsum": "the value .* views",
    "cos": "the value is 1% too large in float32",
    "matmul": "the value raises an error for batches",
    "neg": "the gradient .* exactly zero",
    "erf": "the gradient .* wrong sign for negative inputs",
    "amax": "the value .* an input is NaN",
    "var": "the value .* correction=0",
    "softmax": "the value .* along any axis but the last",
}
SOUND_OPS = ["add", "mul", "sigmoid", "flip", "transpose", "mean"]
SECONDS = 40


def main():
    python, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:

        def assay(*arguments):
            done = subprocess.run([ASSAY, *arguments, *options, "--json"], cwd=folder, capture_output=True, text=True)
            if done.returncode > 1:
                raise SystemExit(done.stderr)
            return json.loads(done.stdout)

        command = json.dumps([python, str(Path(__file__).resolve().with_name("planted_torch.py"))])
        Path(folder, "assay.toml").write_text(f"assay_subjects = 1\n[subjects.library]\ncommand = {command}\n")
        hunt = ["fuzz", "--on=library", "--op", ",".join([*CONDITIONS, *SOUND_OPS]), "--checks=value,jvp,vjp"]
        assay(*hunt, "--dtype=float32,float64,complex128", f"--seconds={SECONDS}")
        assay(*hunt, "--dtype=float32,float64", f"--seconds={SECONDS / 2}", "--composed")
        start = time.monotonic()
        faults = assay("faults")["faults"]
    for each in faults:
        print(f"{len(each['findings']):3}  {each['severity']:10}  {each['title']}")
    right = sum(any(re.match(f"{op}: {words}", each["title"]) for each in faults) for op, words in CONDITIONS.items())
    findings = sum(len(each["findings"]) for each in faults)
    print(f"{findings} findings gave {len(faults)} faults in {time.monotonic() - start:.0f} s", end="; ")
    print(f"{right} of {len(CONDITIONS)} titles are right")


if __name__ == "__main__":
    main()
