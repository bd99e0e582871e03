"""Shared by the tests that define subjects of their own."""

import json
import sys
import time
from pathlib import Path

from passes import dev_cache

ROOT = Path(__file__).parent.parent
FAKE_WORKER = ROOT / "tests" / "fake_worker.py"


def write_entries(assay, text):
    (assay.folder / "assay.toml").write_text(f"assay_subjects = 1\n{text}\n")


def fake_entry(*arguments):
    return f"[subjects.fake]\ncommand = {json.dumps([sys.executable, str(FAKE_WORKER), *arguments])}"


def identity_of(assay, subject):
    (found,) = assay.json("doctor", subject)["subjects"]
    return found["identity"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def interpreter_of(assay, library):
    assay("doctor", library)
    return min(dev_cache().parent.glob(f"environments/{library}-*/.assay-complete")).parent / "bin/python"
