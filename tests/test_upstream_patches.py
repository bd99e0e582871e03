"""Patches for upstream, applied to stand-ins that have only the places where they are wired in."""

import json
import shutil
import subprocess

from bench_helpers import write
from record_helpers import findings
from subject_helpers import ROOT, interpreter_of

ORACLES = {
    "docs/math/registry.json": '{"entries": []}\n',
    "validators/replay.py": "def _replay_success_case(\n    record,\n) -> None:\n    raise KeyError(record['op'])\n",
    "scripts/check_upstream_ad_tolerances.py": "        for record in load_case_file(path):\n            pass\n",
    "scripts/check_regeneration.py": "def check_regeneration():\n        materialize_all_case_families()\n",
}
REPLAY = """
import json, pathlib
from generators import assay_v1
from validators.replay import _replay_success_case

assay_v1.materialize(pathlib.Path("cases"), pathlib.Path("again"))
for file in [*pathlib.Path("cases").glob("*/*.jsonl"), *pathlib.Path("again").glob("*/*.jsonl")]:
    for record in map(json.loads, file.read_text().splitlines()):
        _replay_success_case(record)
        print("replayed", flush=True)
for stored in record["probes"][0]["pytorch_ref"]["vjp"].values():
    stored["data"].reverse()
_replay_success_case(record)
"""
RUNNER = """
import json, pathlib, statistics
DATA_DIR = pathlib.Path("data/instances")
configure_pytorch_threads, bench_warmups, bench_runs, compute_stats = print, lambda: 1, lambda: 3, len

def load_instances():
    paths = sorted(DATA_DIR.glob("*.json"))
    return [json.loads(each.read_text()) for each in paths]

def benchmark_jax(instance):
    jax.config.update()

def benchmark_pytorch(instance):
    configure_pytorch_threads()

print([benchmark_pytorch(each) for each in load_instances()])
"""


def applied(assay, patch):
    subprocess.run(["git", "apply", assay.folder / patch], cwd=assay.folder / "upstream", check=True)


def in_torch(assay, *arguments):
    python = interpreter_of(assay, "torch")
    return subprocess.run([python, *arguments], cwd=assay.folder / "upstream", capture_output=True, text=True)


def test_oracles_are_registered_and_replayed_and_a_second_patch_adds_to_the_first(assay):
    for file, text in ORACLES.items():
        write(assay, f"upstream/{file}", text)
    assay("oracle", "generate", "new", "--family=orders", "--op=sin,solve")
    records = 0
    for op in ("sin", "solve"):
        records += assay.json("oracle", "patch", "new", "upstream", "--op", op, "--output", op)["records"]
        applied(assay, op)
    registry = json.loads((assay.folder / "upstream/docs/math/registry.json").read_text())["entries"]
    assert [(each["op"], each["family"]) for each in registry] == [("sin", "assay_orders"), ("solve", "assay_orders")]
    done = in_torch(assay, "-c", REPLAY)
    assert done.stdout.count("replayed") == 2 * records > 0
    assert "PyTorch's vjp of a is not the stored one" in done.stderr
    assert "upstream has it already" in assay("oracle", "patch", "new", "upstream", status=3).stderr
    assert "is no checkout of" in assay("oracle", "patch", "new", "new", status=2).stderr


def test_a_workload_that_is_no_einsum_runs_under_the_wired_runner(assay):
    write(assay, "upstream/scripts/benchmark_python.py", RUNNER)
    shutil.copytree(ROOT / "tests" / "released_record", assay.folder / "assay-record")
    gap = findings(assay, "--on=jax", "--op=descent/n4")[0]["id"]
    assay("export", gap, "--on=torch", "--upstream=upstream", "--output=out")
    applied(assay, "out/upstream.patch")
    done = in_torch(assay, "scripts/benchmark_python.py")
    assert done.stdout.strip() == "[(3, None)]", done.stderr
