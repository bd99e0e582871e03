"""Help, completion and the cache."""

import os
import pty
import re
import shlex
import subprocess

import pytest
from subject_helpers import ROOT

KEY = "0123456789abcdef"


def complete(assay, typed):
    words = shlex.join(["assay", *typed.split(" ")])
    ask = f'COMP_WORDS=({words}); COMP_CWORD={typed.count(" ") + 1}; _assay; echo "${{COMPREPLY[@]}}"'
    return subprocess.check_output(["bash", "-c", assay("completion", "bash").stdout + ask], text=True).split()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ex", ["explain", "export"]),
        ("--v", ["--version"]),
        ("oracle ", ["audit", "export", "generate", "jax", "patch"]),
        ("cache c", ["clear"]),
        ("bench tebd --res", ["--restarts", "--resume"]),
        ("doctor --o", ["--on"]),
        ("cache clear --j", ["--json"]),
        ("check ", []),
    ],
)
def test_completion(assay, typed, offered):
    assert complete(assay, typed) == offered


def test_completion_loads_in_zsh(assay):
    script = f"autoload compinit; compinit -u -D\n{assay('completion', 'zsh').stdout}\nprint $_comps[assay]"
    assert "_assay" in subprocess.check_output(["zsh", "-fc", script], text=True)


def test_unknown_shell_is_named(assay):
    assert "unknown shell 'bsh'" in assay("completion", "bsh", status=2).stderr


def test_each_commands_example_uses_it_and_its_own_options(assay):
    commands = [f"{first} {second}" for first in complete(assay, "") for second in complete(assay, f"{first} ") or [""]]
    assert len(commands) > 20
    for command in commands:
        usage, example = assay(*command.split(), "--help").stdout.split("Example:")
        assert f"assay {command}".strip() in " ".join(example.split())
        assert set(re.findall(r"--[\w-]+", example)) <= set(re.findall(r"--[\w-]+", usage)), command


def test_version(assay):
    version = re.search(r"project\(assay VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert assay("--version").stdout == f"assay {version}\n"


def test_no_color_on_a_terminal(assay):
    ours, terminal = pty.openpty()
    command = [assay.binary, "check", ROOT / "tests/cases/torch-det-singular.json", "--on", "numpy"]
    subprocess.run(command, stdout=terminal, stderr=terminal, env={**assay.environment, "NO_COLOR": "1"})
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(terminal)
    assert b"numpy" in shown
    assert b"\x1b" not in shown


@pytest.fixture
def cache(fresh):
    files = {f"environments/torch-{KEY}/a/b": 30, f"environments/jax-{KEY}/c": 4, "logs/jax@1-17-2.log": 5}
    for name, size in {**files, "logs/mine.log": 1, "builds/mine/x": 1, f"dev/env-{KEY}/x": 1}.items():
        (fresh.folder / "cache" / name).parent.mkdir(parents=True, exist_ok=True)
        (fresh.folder / "cache" / name).write_bytes(b"x" * size)
    (fresh.folder / f"cache/environments/jax-{KEY}/link").symlink_to(fresh.folder / "cache/builds/mine")
    return fresh


def sizes(assay, *arguments):
    return {item["name"].removesuffix(f"-{KEY}"): item["bytes"] for item in assay.json("cache", *arguments)["items"]}


def test_cache_is_listed_and_cleared_by_name(cache):
    assert sizes(cache, "list") == {"environments/jax": 4, "environments/torch": 30, "logs/jax@1-17-2.log": 5}
    assert sizes(cache, "clear", "environments/to", "compiled") == {"environments/torch": 30}
    assert list(sizes(cache, "list")) == ["environments/jax", "logs/jax@1-17-2.log"]


def test_clearing_all_spares_what_is_not_assays(cache):
    cache("cache", "clear", "all")
    left = {str(path.relative_to(cache.folder / "cache")) for path in cache.folder.rglob("*") if path.is_file()}
    assert {name for name in left if ".lock" not in name} == {"logs/mine.log", "builds/mine/x", f"dev/env-{KEY}/x"}


@pytest.mark.parametrize("name", ["log", "environments/numpy", "..", "../cache", "builds/mine", "dev"])
def test_a_wrong_name_clears_nothing(cache, name):
    assert f"unknown part of the cache '{name}'" in cache("cache", "clear", "logs", name, status=2).stderr
    assert len(sizes(cache, "list")) == 3


def test_ops_shows_operands_attributes_and_other_names(assay):
    lines = assay("ops").stdout.splitlines()
    assert "transpose(a, dim0=?, dim1=?)  also swapaxes" in lines
    assert "clamp(a, ..., min=null, max=null)  also clip" in lines
