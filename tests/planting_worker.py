"""A worker for planting faults in benchmarks. It takes every program for `neg` of float64, and reports planted times.

planting_worker.py NAME FAULT SECONDS --threads N

It appends what it does to events.jsonl.
"""

import argparse
import array
import hashlib
import json
import math
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOCKET, TENSORS = 3, 4
EVENTS = Path("events.jsonl")
# Hashing this many bytes releases the interpreter's lock.
BALLAST = bytes(2**20)


def work(_=None):
    for _ in range(32):
        hashlib.sha512(BALLAST)


def spin(seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        os.sched_yield()


class PlantingWorker:
    def __init__(self, name, fault, seconds):
        self.name, self.fault, self.seconds = name, fault, seconds
        self.pool = ThreadPoolExecutor(2)
        self.loaded = {}
        self.is_spoilt = False
        self.log("start", cpus=sorted(os.sched_getaffinity(0)))
        events = map(json.loads, EVENTS.read_text().splitlines())
        self.restart = sum(event["name"] == name and event["event"] == "start" for event in events)

    def log(self, event, **more):
        with EVENTS.open("a") as file:
            print(json.dumps({"name": self.name, "pid": os.getpid(), "event": event, **more}), file=file)

    def linger(self):
        spin(0.02)
        self.log("idle")

    def outputs(self, tensor, values, free):
        factor = -1
        if self.fault == "wrong" or (self.fault == "wrong-in-third-process" and self.restart == 3):
            factor = -1.001
        elif self.fault == "skips-work":
            factor = 0
        os.pwrite(TENSORS, array.array("d", (factor * value for value in values)), free)
        return [{**tensor, "offset": free}]

    def load(self, request):
        (tensor,) = request["inputs"]
        size = math.prod(tensor["shape"])
        self.log("load", size=size, mode=request["mode"])
        if self.fault == "unsupported":
            return {"status": "unsupported", "reason": "planted gap"}
        self.is_spoilt |= self.fault == "spoilt-by-three" and size == 3
        if self.is_spoilt:
            return {"status": "error", "reason": "an illegal memory access"}
        if self.fault == "segfault-on-three" and size == 3:
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.fault == "hoards-on-three" and size == 3:
            self.hoard = [b"x" * 2**20 for _ in range(300)]
        if self.fault == "hangs-on-three" and size == 3:
            time.sleep(600)
        if self.fault == "holds-memory":
            self.hoard = b"x" * 50_000_000
        if self.fault == "waits-in-third-process" and self.restart == 3:
            time.sleep(600)
        if self.fault == "unpins":
            os.sched_setaffinity(0, range(os.cpu_count()))
        if self.fault == "never-idle":
            threading.Thread(target=spin, args=(600,), daemon=True).start()
        self.loaded[request["id"]] = tensor, array.array("d", os.pread(TENSORS, 8 * size, tensor["offset"]))
        return {"status": "ok", "prepare_seconds": 7}

    def run(self, request):
        reply = self.load({**request, "id": "run"})
        if reply["status"] == "ok":
            reply = {"status": "ok", "tensors": self.outputs(*self.loaded.pop("run"), request["free"])}
        return {"results": [reply]}

    def time(self, request):
        self.log("time", calls=request["calls"], warmups=request["warmups"])
        if self.fault == "two-threads":
            list(self.pool.map(work, range(2)))
        elif self.fault == "lingers":
            self.pool.submit(self.linger)
        bias = 2 ** (self.restart - 2) if self.fault == "biased" else 1
        if self.fault == "slow-in-seven-processes" and self.restart <= 7:
            bias = 2
        if self.fault == "wavering":
            bias = 1.012 ** (-1) ** self.restart
        reply = {"status": "ok", "seconds": self.seconds * bias * request["calls"]}
        if request["outputs"]:
            reply["tensors"] = self.outputs(*self.loaded[request["id"]], request["free"])
        return reply

    def timer(self, request):
        return {"status": "unsupported", "reason": "it writes no programs"}

    def unload(self, request):
        del self.loaded[request["id"]]
        return {"status": "ok"}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("fault")
    parser.add_argument("seconds", type=float)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    worker = PlantingWorker(arguments.name, arguments.fault, arguments.seconds)
    if arguments.fault == "starts-once" and worker.restart > 1:
        raise SystemExit("planted refusal to start")

    def send(message):
        os.write(SOCKET, json.dumps(message).encode() + b"\n")

    greeting = {"assay_worker": 1, "library": arguments.name, "version": "1.0", "threads": arguments.threads}
    send({**greeting, "device": "cpu" if arguments.fault == "stays-on-cpu" else arguments.device})
    with open(SOCKET, "rb") as requests:
        for request in map(json.loads, requests):
            send(getattr(worker, request["request"])(request))


if __name__ == "__main__":
    main()
