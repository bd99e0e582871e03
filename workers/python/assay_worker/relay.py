"""Hands this process's work to the Python process that started assay, where the user's functions live."""

import json
import os
import socket

CALLER = "ASSAY_CALLER"
SOCKET_DESCRIPTOR = 3
MEMORY_DESCRIPTOR = 4


def relay(role: str, **details: object) -> bool:
    """Returns False at once if no such process waits. Otherwise it returns when that process has done the work."""
    if CALLER not in os.environ:
        return False
    with socket.socket(socket.AF_UNIX) as caller:
        caller.connect(os.environ[CALLER])
        request = json.dumps({"role": role, **details}).encode()
        socket.send_fds(caller, [request], [SOCKET_DESCRIPTOR, MEMORY_DESCRIPTOR])
        caller.recv(1)
    return True
