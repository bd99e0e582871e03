"""A worker for planting faults. It takes every program for the identity, and uses no library.

    fake_worker.py FAULT --at PLACE --threads N

PLACE is a check, `start`, `load`, `time`, or `batch` for a request with several queries.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SOCKET, TENSORS = 3, 4
FLOAT64_SIZE = 8


def send(line):
    os.write(SOCKET, line.encode() + b"\n")


def spawn_descendants(pid_file):
    """One child stays in our process group; a grandchild leaves it and is orphaned. Both inherit the socket."""
    child = subprocess.Popen(["sleep", "600"], close_fds=False)
    daemon = subprocess.run(
        ["sh", "-c", "sleep 600 >/dev/null & echo $!"], start_new_session=True, stdout=subprocess.PIPE, close_fds=False
    )
    partial = Path(f"{pid_file}.partial")
    partial.write_text(f"{os.getppid()} {os.getpid()} {child.pid} {int(daemon.stdout)}")
    partial.rename(pid_file)


def misbehave(fault):
    """The faults that lie outside a well-formed reply."""
    match fault:
        case "segfault":
            print(f"\x1b[31mlast words\x1b[0m from {Path.home()}/library.py", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGSEGV)
        case "exit":
            sys.exit(7)
        case "hang":
            time.sleep(600)
        case "babble":
            while True:
                print("still here " * 1000, flush=True)
        case "print":
            sys.stdout.buffer.write(b'{"results": []}\n\xff\x00' * 100_000)
            sys.stdout.flush()
        case "not-json":
            send("Segmentation fault?")
            time.sleep(600)
        case "two-replies":
            send('{"results": []}\n{"results": []}')
            time.sleep(600)
        case "endless-line":
            while True:
                os.write(SOCKET, b"[" * 2**20)


def spoil(fault, result):
    """The faults that lie inside one result."""
    changes = {
        "past-the-file": {"offset": 2**40},
        "negative-offset": {"offset": -8},
        "huge-shape": {"shape": [2**15, 2**15]},
        "overflowing-shape": {"shape": [2**40, 2**40]},
        "negative-shape": {"shape": [-1]},
        "unknown-dtype": {"dtype": "float63"},
        "other-shape": {"shape": [1]},
    }
    if fault in changes:
        result["tensors"][0].update(changes[fault])
    elif fault == "no-tensors":
        result["tensors"] = []
    elif fault == "negative-time":
        result["seconds"] = -1
    elif fault in ("error", "unsupported", "refused", "unknown-status"):
        return {"status": fault, "reason": f"planted in {Path.home()}/library.py"}
    return result


def read_tensor(tensor):
    size = FLOAT64_SIZE
    for extent in tensor["shape"]:
        size *= extent
    return tensor, os.pread(TENSORS, size, tensor["offset"])


class FakeWorker:
    def __init__(self, fault, place):
        self.fault, self.place = fault, place
        self.loaded = {}
        self.free = 0

    def write_tensor(self, tensor, data):
        offset = self.free
        self.free += os.pwrite(TENSORS, data, offset)
        return {**tensor, "offset": offset}

    def result(self, place, tensors=(), **more):
        result = {"status": "ok", "tensors": [self.write_tensor(*each) for each in tensors], **more}
        if place != self.place:
            return result
        misbehave(self.fault)
        return spoil(self.fault, result)

    def answer(self, request):
        self.free = request.get("free", 0)
        match request["request"]:
            case "load":
                self.loaded[request["id"]] = [read_tensor(each) for each in request["inputs"]]
                return self.result("load", prepare_seconds=0.5)
            case "time":
                outputs = self.loaded[request["id"]] if request["outputs"] else []
                return self.result("time", outputs, seconds=0.25 * request["calls"])
            case "unload":
                del self.loaded[request["id"]]
                return self.result("unload")
        if len(request["queries"]) > 1:
            self.result("batch")
        sources = {"value": "inputs", "jvp": "direction", "vjp": "cotangent"}
        checks = [query["check"] for query in request["queries"]]
        return {"results": [self.result(check, map(read_tensor, request[sources[check]])) for check in checks]}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("fault")
    parser.add_argument("--at", default="jvp")
    parser.add_argument("--pid-file")
    parser.add_argument("--declaration", type=json.loads, action="append")
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()
    if arguments.pid_file:
        spawn_descendants(arguments.pid_file)
    worker = FakeWorker(arguments.fault, arguments.at)
    worker.result("start")
    setup = {name: os.environ.get(name, "") for name in ("PYTHONPATH", "ASSAY_BUILD", "PLANTED")}
    setup["cpus"] = " ".join(map(str, sorted(os.sched_getaffinity(0))))
    setup["compile cache"] = str(Path(os.environ["ASSAY_COMPILE_CACHE"]).is_dir())
    version = 2 if arguments.fault == "future-protocol" else 1
    greeting = {"assay_worker": version, "library": "fake", "version": "1.0", "commit": None, "blas": "none"}
    send(json.dumps({**greeting, "threads": arguments.threads, "setup": setup, "declarations": arguments.declaration}))
    with open(SOCKET, "rb") as requests:
        for line in requests:
            send(json.dumps(worker.answer(json.loads(line))))


if __name__ == "__main__":
    main()
