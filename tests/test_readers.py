"""The inputs from which libFuzzer starts, and those with which it has broken a reader."""

import subprocess

import pytest
from subject_helpers import ROOT

INPUTS = sorted((ROOT / "tests" / "fuzz" / "inputs").glob("*/*"))


@pytest.mark.parametrize("file", INPUTS, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_reader_takes_or_refuses_the_input(assay, file):
    environment = {**assay.environment, "ASSAY_READER": file.parent.name}
    replay = subprocess.run([assay.binary.parent / "replay_inputs", file], env=environment, capture_output=True)
    assert (replay.returncode, replay.stderr) == (0, b"")
