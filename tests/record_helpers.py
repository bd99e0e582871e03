"""Shared by the tests of findings, the gate, campaigns, the dashboard and exports."""

import json
import sys

from bench_helpers import write
from subject_helpers import ROOT, write_entries

HOSTILE = "<img src=x onerror=\"document.title='owned'\"> & | `$(touch owned)` %j"


def define(assay, **subjects):
    """Each subject is "LIBRARY VERSION FAULT,FAULT", for faulty_worker.py."""
    worker = [sys.executable, str(ROOT / "tests" / "faulty_worker.py")]
    entries = (f"[subjects.{name}]\ncommand = {json.dumps(worker + words.split())}" for name, words in subjects.items())
    write_entries(assay, "\n".join(entries))


def workload(assay, name="tiny/n2", op="neg"):
    return write(assay, "tiny.py", f"import assay\nassay.workload({name!r}, assay.{op}, assay.normal((2,)))\n")


def check_sine(assay, subject, *options):
    return assay.json("verify", subject, "--op", "sin", "--quick", *options, status=None)


def findings(assay, *options, status=0):
    return assay.json("findings", *options, status=status)["findings"]


def runs_of(assay):
    return sorted(each for each in (assay.folder / "assay-record" / "runs").iterdir() if not each.name.startswith("."))
