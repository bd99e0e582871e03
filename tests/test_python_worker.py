"""The `source` request, which the Python worker alone answers."""

import json
import socket
import subprocess
import sys

import numpy as np
from subject_helpers import ROOT


def ask(request, tensors):
    ours, theirs = socket.socketpair()
    with ours, theirs, tensors.open("r+b") as file:
        command = f'exec "$0" -m assay_worker numpy 3<&0 4<&{file.fileno()}'
        options = {"cwd": ROOT / "workers" / "python", "stdin": theirs, "pass_fds": [file.fileno()]}
        with subprocess.Popen(["bash", "-c", command, sys.executable], **options):
            theirs.close()
            ours.sendall(json.dumps(request).encode() + b"\n")
            ours.shutdown(socket.SHUT_WR)
            _greeting, reply = ours.makefile().readlines()
    return json.loads(reply)


def test_source_is_a_script_that_needs_only_the_library(tmp_path):
    x = np.array([0.1, -np.inf, 1e-300])
    x.tofile(tmp_path / "tensors")
    vector = {"dtype": "float64", "shape": [3]}
    node = {"op": "add", "in": [0, 0], "out": [1], "attrs": {"alpha": 1}}
    function = {"parameters": 1, "compiled": True, "values": [vector] * 2, "nodes": [node], "outputs": [1]}
    request = {"request": "source", "mode": "eager", "program": {"functions": [function]}}
    request |= {"inputs": [vector | {"offset": 0}], "queries": [{"check": "value", "nesting": ""}]}
    reply = ask(request, tmp_path / "tensors")
    assert reply["status"] == "ok"
    printed = subprocess.check_output([sys.executable, "-I", "-c", reply["source"]], text=True)
    assert printed == f"{(x + x).tolist()}\n"
    assert ask(request | {"mode": "compiled"}, tmp_path / "tensors")["status"] == "unsupported"
