"""Stands in front of a real worker, and plants an error in each answer to `run` on more than one element.

failing_relay.py WORKER --threads N
"""

import json
import math
import os
import socket
import subprocess
import sys

SOCKET, TENSORS = 3, 4


def main():
    ours, theirs = socket.socketpair()
    outer = socket.socket(fileno=os.dup(SOCKET))
    os.dup2(theirs.fileno(), SOCKET)
    subprocess.Popen(sys.argv[1:], pass_fds=(SOCKET, TENSORS))
    replies = ours.makefile("rb")
    outer.sendall(replies.readline())
    for line in outer.makefile("rb"):
        ours.sendall(line)
        request, reply = json.loads(line), json.loads(replies.readline())
        if request["request"] == "run" and math.prod(request["inputs"][0]["shape"]) > 1:
            planted = {"status": "error", "reason": "planted"}
            reply["results"] = [planted if each["status"] == "ok" else each for each in reply["results"]]
        outer.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    main()
