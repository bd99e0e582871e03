"""Runs each script that the manual's figures come from, cut down to seconds. Only the form of a time is checked."""

import re
import subprocess
import sys

import pytest
from oracle_helpers import exp_record, write_records
from subject_helpers import ROOT, interpreter_of
from test_manual import PAGES

NUMBER = r"\d+(\.\d+)?"
# By script: the constants that make it brief, its arguments, and the end of what it prints.
BRIEF = {
    "benchmarks/false_alarms.py": ("", "--only ^exp$ --cases 12 --long 0", "0 false alarms in 12 cases of 1 kernels"),
    "benchmarks/gate_trials.py": (
        "UNCHANGED_RUNS, POLICY = 1, 'oracles.ops = [\"sin\"]\\nhunt.cases = 1\\noverhead.workloads = []\\n'\n"
        "POLICY += 'benchmarks.workloads = []'",
        "lost-when-empty unchanged",
        "blocked 1 of 1 changes; passed 1 of 1 unchanged runs",
    ),
    "benchmarks/grading_speed.py": ("", "relu --shape 8 8", f"median {NUMBER}, largest {NUMBER}"),
    "benchmarks/hunt_memory.py": ("", "fuzz --on numpy --op neg --seconds 2", r"largest MB in each tenth:( \d+)+"),
    "benchmarks/independent_check.py": ("", "--on torch --op cholesky_inverse --seconds 2 --findings 1", "1 of 1 hold"),
    "benchmarks/input_scaling.py": (
        "KINDS = {kind: (case, 2) for kind, (case, _) in KINDS.items()}",
        "",
        f"20 functions +{NUMBER} s +{NUMBER} MB",
    ),
    "benchmarks/kernelbench.py": (
        "",
        ". --cases 4",
        f"1 of 1 pass and fail as they should; the median takes {NUMBER} s",
    ),
    "benchmarks/real_sizes.py": (
        "START_UPS, SUITE = 1, [Problem('product', 'float32', {'a': [16, 16], 'b': [16, 16]}, 256)]",
        "{torch} --tiles 1",
        rf"vjp: ok unspoilt, 1 failed, 1 located of 1\ngeometric mean {NUMBER}",
    ),
    "benchmarks/rediscovery.py": ("SECONDS = 3", "torch-cholesky-inverse", "[01] of 1 found"),
    "benchmarks/reference_speed.py": (
        "SECONDS, ROUNDS, LARGE_ORDER = 0.001, 1, 3",
        "",
        f"{NUMBER} times as fast as on one",
    ),
    "benchmarks/replay_speed.py": ("", "records.jsonl {torch} --rounds 1", f"from {NUMBER} to {NUMBER}"),
    "benchmarks/report_scaling.py": ("ENTRIES, SIZES = 2, (1, 2)", "", f"ratio of times: {NUMBER}"),
    "benchmarks/worker_overhead.py": ("", "numpy:eager --restarts 3", rf"numpy:eager .* at {NUMBER} ns an op"),
    "tests/kill_trials.py": ("KILLS = 2", "", "'lost or damaged': 0, .*"),
    "tests/planted_faults.py": (
        "CONDITIONS, SOUND_OPS, SECONDS = {'cos': CONDITIONS['cos']}, ['add'], 1",
        "{torch}",
        "1 of 1 titles are right",
    ),
    "tests/planted_trials.py": (
        "CAUSES, WORKLOADS, TRIALS = ['dispatch'], ['transfer/n2'], 1",
        "",
        "right in [01] of 1 trials",
    ),
}
# It compiles assay again, with sanitisers.
NOT_RUN = {"tools/fuzz_readers.py"}
DRIVER = """
import importlib, pathlib, sys
script, constants, *sys.argv[1:] = pathlib.Path(sys.argv[1]), *sys.argv[2:]
sys.path.insert(0, str(script.parent))
module = importlib.import_module(script.stem)
names = set(vars(module))
exec(constants, vars(module))
assert set(vars(module)) == names, "the script has no such constant"
sys.exit(module.main())
"""


@pytest.mark.parametrize("script", BRIEF)
def test_it_runs_to_its_figure(assay, script):
    constants, arguments, ending = BRIEF[script]
    write_records(assay, exp_record(provenance={"source_file": "common_methods_invocations.py"}))
    (assay.folder / "KernelBench/level1").mkdir(parents=True)
    module = (ROOT / "examples/torch_module.py").read_text().replace("Block", "Model")
    (assay.folder / "KernelBench/level1/block.py").write_text(module)
    words = [interpreter_of(assay, "torch") if word == "{torch}" else word for word in arguments.split()]
    command = [sys.executable, "-c", DRIVER, ROOT / script, constants, *words]
    done = subprocess.run(command, cwd=assay.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    assert re.search(f"{ending}$", done.stdout), done.stdout


def test_the_manual_names_no_other_script():
    named = {script for page in PAGES for script in re.findall(r"\./dev run python (\w+/\S+\.py)", page.read_text())}
    assert named == set(BRIEF) | NOT_RUN
