"""Kills assay at random moments, half of them while it saves, and counts the finished runs that are lost."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

FAKE_WORKER = Path(__file__).resolve().parent / "fake_worker.py"
KILLS = 200


def kill_trials(binary, folder, kills, generator):
    command = json.dumps([sys.executable, str(FAKE_WORKER), "none"])
    (folder / "assay.toml").write_text(f"assay_subjects = 1\n[subjects.fake]\ncommand = {command}\n")
    runs = folder / "assay-record" / "runs"
    counts, finished, seconds, seed = Counter({"lost or damaged": 0}), {}, None, 0
    while counts["killed"] < kills:
        seed += 1
        before = set(os.listdir(runs)) if seconds else set()
        began = time.monotonic()
        process = subprocess.Popen(
            [binary, "verify", "fake", "--op", "sin,exp,tanh", "--quick", "--seed", str(seed)],
            cwd=folder,
            # A kill could tear the counts of a coverage build.
            env={**os.environ, "GCOV_PREFIX": os.devnull},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        if seconds:
            aims_at_saving = generator.random() < 0.5
            while aims_at_saving and process.poll() is None and set(os.listdir(runs)) == before:
                pass
            time.sleep(generator.uniform(0, 0.004 if aims_at_saving else 1.5 * seconds))
            process.kill()
        counts["killed" if process.wait() < 0 else "finished"] += 1
        seconds = seconds or time.monotonic() - began
        new = set(os.listdir(runs)) - before
        counts["killed while saving"] += any(name.startswith(".") for name in new)
        counts["lost or damaged"] += process.returncode >= 0 and not new
        for name in (name for name in new if not name.startswith(".")):
            finished |= {file: file.read_bytes() for file in (runs / name).rglob("*.*")}
            named = (each["file"] for each in json.loads(finished[runs / name / "run.json"])["cases"] if "file" in each)
            counts["lost or damaged"] += not all(runs / name / file in finished for file in (*named, "report.md"))
    counts["lost or damaged"] += sum(not file.exists() or file.read_bytes() != data for file, data in finished.items())
    listing = subprocess.run([binary, "findings", "--json"], cwd=folder, capture_output=True)
    counts["lost or damaged"] += len(json.loads(listing.stdout)["problems"])
    counts["runs kept"] = sum(file.name == "run.json" for file in finished)
    return counts


def main():
    with tempfile.TemporaryDirectory() as scratch:
        print(dict(kill_trials(Path(os.environ["ASSAY_BUILD"], "assay"), Path(scratch), KILLS, random.Random(0))))


if __name__ == "__main__":
    main()
