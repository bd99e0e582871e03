"""Runs the Rust tests of the worker's layout rules, which need no crate and so compile in a second."""

import subprocess

import rust
from environments import conda_environment
from passes import ROOT


def test_the_layout_rules_pass_their_own_tests(tmp_path):
    prefix = conda_environment("rust", rust.toolchain_packages())
    script = (
        '"$0"/bin/rustc --test --edition 2024 -A dead_code -C linker="$(echo "$0"/bin/*-linux-gnu-cc)" "$1" && ./layout'
    )
    source = ROOT / rust.CRATE / "src" / "layout.rs"
    output = subprocess.check_output(["bash", "-c", script, prefix, source], cwd=tmp_path, text=True)
    assert "ok. 1 passed" in output
