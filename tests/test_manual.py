"""Runs the commands and examples of the manual, and checks its links and its list of errors."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bench_helpers import suite, write
from oracle_helpers import exp_record, write_records
from subject_helpers import ROOT
from test_devices import has_card
from test_suites import PATTERN

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "record" / "README.md"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PLACEHOLDERS = {" ID ": " 24dbe5f54b ", " CASE ": " tests/cases/torch-tanh-tail.json "}
# By the start of a command, why it is not run here.
NOT_RUN = {
    "./dev test": "CI runs it",
    "./dev lint": "CI runs it",
    "./dev wheel": "test_wheel.py builds the wheel, installs it and verifies NumPy with it",
    "python3.13 -m venv": "the same",
    "~/assay-venv/": "the same",
    "micromamba": "it compiles assay again",
    "./dev run python ": "test_measuring_scripts.py runs each in brief",
}
GATE = "./dev assay gate --base numpy --head numpy --policy example"
# By the start of an example, its file and a command that reads it.
EXAMPLES = {
    '{\n  "assay_case"': ("case.json", "./dev assay eval case.json"),
    "import numpy as np\n\nimport assay": ("power.py", "./dev assay bench power.py --list"),
    "import numpy as np\nfrom assay.testing": (
        "first.py",
        "python first.py 2>&1 | grep 'nonfinite in value, on large'",
    ),
    "from assay.testing": ("test_example.py", "pytest test_example.py"),
    "assay_waivers": ("example", "./dev assay fuzz --on numpy --waivers example"),
    "assay_note": ("record/notes/24dbe5f54b.toml", "./dev assay findings 24dbe5f54b --record record | grep Documented"),
    "assay_subjects": ("example", "ASSAY_SUBJECTS=example ./dev assay doctor numpy"),
    "[subjects.": (
        "example",
        "sed -i '1i assay_subjects = 1' example && ASSAY_SUBJECTS=example ./dev assay doctor numpy",
    ),
    "assay_gate": ("example", GATE),
    # The file is read whole before the shard is looked for.
    "assay_campaign": ("campaign", "./dev assay campaign campaign --operator me --shard none 2>&1 | grep 'no shard'"),
    "[standing]": (
        "more",
        "cat more >> campaign; ./dev assay campaign campaign --operator me --shard none 2>&1 | grep 'no shard'",
    ),
    "[rules]": (
        "more",
        "cat more >> assay-gate.toml; ./dev assay mend --worker true --record absent 2>&1 | grep absent",
    ),
    "assay_mend": ("example", "./dev assay mend --config example --record absent 2>&1 | grep absent"),
    "assay_decisions": (
        "record/decisions.toml",
        "./dev assay mend a --answer b --record record 2>&1 | grep 'start with'",
    ),
    "assay_plan": ("example", "./dev assay mend --plan example --worker true --record record | grep 'fuzz --kernel'"),
    "[slurm]": (
        "more",
        "cat more >> campaign; ./dev assay campaign campaign --operator me --shard none 2>&1 | grep 'no shard'",
    ),
}


def name_of(page):
    return str(page.relative_to(ROOT))


def lay_out(assay):
    """A checkout with the files that the manual takes the reader to have."""
    for name in ("examples", "tests", "workers"):
        (assay.folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "record", assay.folder / "record")
    (compiler,) = Path(sys.prefix, "bin").glob("*-linux-gnu-cc")
    scripts = {
        "dev": f"{sys.executable} {ROOT}/tests/brief_dev.py",
        "assay": assay.binary,
        "cc": f"{compiler} -L{sys.prefix}/lib",
    }
    for name, command in scripts.items():
        (assay.folder / write(assay, name, f'#!/bin/sh\nexec {command} "$@"\n')).chmod(0o755)
    assay.environment["PATH"] = f"{assay.folder}:{os.environ['PATH']}"
    for name in ("tensor-ad-oracles/cases/exp/identity.jsonl", "cases/svd/s.jsonl", "tests-oracles/a.jsonl"):
        write_records(assay, exp_record(), name=name)
    shapes = {"shapes": [[2, 3], [3, 2]], "format_string": "ab,bc->ac", "dtype": "float64", "num_tensors": 2}
    paths = {name: {"path": [[0, 1]]} for name in ("opt_flops", "opt_size")}
    write(assay, "tenferro-benchmark/data/instances/product.json", {"name": "product", **shapes, "paths": paths})
    write(assay, "tenferro-benchmark/einsum.yaml", suite("[product]"))
    write(assay, "tenferro-benchmark/patterns.json", {"version": 1, "index_base": 0, "patterns": [PATTERN]})
    write(assay, "tenferro-benchmark/permutation.yaml", suite("[turn]").replace("data/instances", "patterns.json"))
    write(assay, "mine.py", "import assay\nassay.workload('mine', assay.neg, assay.normal((2,)))\n")
    small = 'assay_gate = 1\n[oracles]\nops = ["sin"]\n[hunt]\ncases = 2\n'
    small += "[overhead]\nworkloads = []\n[benchmarks]\nworkloads = []\n"
    write(assay, "assay-gate.toml", small)


def run(assay, script):
    environment = {name: str(value) for name, value in assay.environment.items()}
    return subprocess.run(["bash", "-c", script], cwd=assay.folder, env=environment, capture_output=True, text=True)


def run_command(assay, line):
    if line.startswith(tuple(NOT_RUN)):
        assert all((ROOT / script).is_file() for script in re.findall(r"\S+\.py", line))
        return
    if line.startswith("export "):
        assay.environment.update([line.removeprefix("export ").split("=")])
        return
    for placeholder, value in PLACEHOLDERS.items():
        line = line.replace(placeholder, value)
    # Clearing must spare the cache that the other tests use.
    done = run(
        assay,
        f"ASSAY_CACHE=cache; export ASSAY_CACHE; mkdir -p cache/environments/torch-{'0' * 16}; {line}"
        if " cache " in line
        else line,
    )
    if "cuda" in line and not has_card():
        assert "there is no CUDA GPU" in done.stderr, line
    else:
        # Many of the commands show a real fault of a library.
        assert done.returncode in ((0, 1) if "./dev assay" in line else (0,)), f"{line}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stderr, f"{line}\n{done.stderr}"


def run_example(assay, language, text):
    known = [each for start, each in EXAMPLES.items() if text.startswith(start)]
    if not known:
        # What assay itself writes is shown abridged, and can only be parsed.
        assert language == "text" or (language == "json" and json.loads(text)), text
        return
    ((file, command),) = known
    if language == "python" and file.startswith("test_"):
        text = f"from examples.numpy_softmax import softmax\n{text}"
    if command == GATE:
        assay("support", "numpy", "--op", "det,svd", "--output", "support.json")
        text = text.replace("tests/oracles", "tests-oracles").replace("cases = 1000", "cases = 2")
        text = re.sub(r'workloads = \["([^"]+)".*', r'workloads = ["\1"]', text).replace("restarts = 7", "restarts = 3")
        # The times are real, so noise must not block.
        text = text.replace("threshold = 1.1", "threshold = 1e9")
    write(assay, file, text)
    done = run(assay, command)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"


# test_adapters.py runs that page, from a folder with the reader's own subjects.
RUN_HERE = [page for page in PAGES if BLOCK.search(page.read_text()) and page.name != "adapters.md"]


@pytest.mark.parametrize("page", RUN_HERE, ids=name_of)
def test_each_command_and_example_runs(assay, page):
    lay_out(assay)
    for language, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            for line in text.splitlines():
                run_command(assay, line)
        else:
            run_example(assay, language, text)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor


def test_each_public_error_is_documented():
    page = (ROOT / "docs" / "errors.md").read_text()
    sources = "".join(file.read_text() for file in (ROOT / "src").rglob("*.[ch]*") if not file.stem.endswith("_test"))
    messages = re.findall(r'RunError\(\s*"([^"]*)"', sources)
    assert len(messages) > 30
    phrases = {max(re.split(r"\{[^}]*\}|\\n", message), key=len).strip(" ':,.;") for message in messages}
    assert [phrase for phrase in sorted(phrases) if phrase not in page] == []
    package = "".join(file.read_text() for file in (ROOT / "python" / "assay").glob("*.py") if file.stem != "trace")
    assert [name for name in set(re.findall(r"raise (\w+Error)", package)) if name not in page] == []
