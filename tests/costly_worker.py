"""The real NumPy worker in three modes, with made-up costs that grow as it is told.

costly_worker.py LIBRARY TRAIT,TRAIT --threads N
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "workers" / "python"))
sys.dont_write_bytecode = True
LIBRARY, TRAITS = sys.argv[1], sys.argv[2].split(",")
sys.argv[1:3] = ["numpy"]

from assay_worker import __main__, server  # noqa: E402

MODE_FACTORS = {"eager": 1, "compiled": 0.25, "plain": 0.5}
KEPT = Path(os.environ["ASSAY_COMPILE_CACHE"], "code")
loaded = {}


def call_seconds(mode, steps):
    growth = 2.0 ** min(steps, 40) if "doubling" in TRAITS else steps**2 if "quadratic" in TRAITS else steps
    return 1e-3 * growth * MODE_FACTORS[mode] * (3 if "slow" in TRAITS else 1) * (0.01 if "cheap" in TRAITS else 1)


def preparing_seconds():
    if "keeping" not in TRAITS:
        return 5
    was_kept = KEPT.exists()
    KEPT.touch()
    if "stalling" in TRAITS and not was_kept:
        time.sleep(600)
    return 0.1 if was_kept else 20


def answer(worker, line, real=server.Server.answer):
    request = json.loads(line)
    kind = request["request"]
    if kind == "load":
        steps = sum(len(function["nodes"]) for function in request["program"]["functions"])
        loaded[request["id"]] = request["mode"], steps
        if ("hanging" in TRAITS and steps > 8) or f"hanging-{request['mode']}" in TRAITS:
            time.sleep(600)
        if "greedy" in TRAITS:
            np.ones(1 << 25)
        np.sin = np.cos if "wrong-compiled" in TRAITS and request["mode"] == "compiled" else np.sin
        request["mode"] = "eager"
    if kind == "run" and request["mode"] == "compiled":
        KEPT.touch()
        request["mode"] = "eager"
    if kind == "time":
        calls, request["calls"], request["warmups"] = request["calls"], 1, 0
    reply = real(worker, json.dumps(request))
    if kind in ("load", "time") and reply["status"] == "ok":
        mode, steps = loaded[request["id"]]
        seconds = call_seconds(mode, steps)
        preparing = preparing_seconds() if (kind, mode) == ("load", "compiled") else 0
        reply.update({"seconds": calls * seconds} if kind == "time" else {"prepare_seconds": seconds + preparing})
    return reply


server.Server.answer = answer
hello = server.Server.greeting
own = {"library": LIBRARY, "commit": None} | ({"setup": {"compilation cache": "kept"}} if "keeping" in TRAITS else {})
server.Server.greeting = lambda *arguments: hello(*arguments) | own
__main__.main()
