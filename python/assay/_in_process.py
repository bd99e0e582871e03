"""Runs `assay` with this process as its worker and its tracer, so that it can call functions that have no name."""

import json
import os
import selectors
import socket
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from ._data import Json
from ._recording.libraries import with_gradients
from ._recording.reference import Reference
from ._recording.serving import greeting_of, reply_to
from ._workers import kernel, memory, relay, runtime, server

Answerer = Callable[[bytes], Json]


class Host:
    """Answers each process that assay starts, one request at a time and on the caller's own thread."""

    def __init__(
        self, subject: Callable[[Sequence[Any]], kernel.Kernel], reference: Callable[[Json], Reference], place: str
    ) -> None:
        """`subject` makes the kernel from the reference's objects, and `reference` takes the tracer's request."""
        self._subject, self._load_reference, self._place = subject, reference, place
        # Filled in once the reference has loaded, which is after the first worker has started.
        self._objects: list[Any] = []
        self._selector = selectors.DefaultSelector()
        self._resources = ExitStack()

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
        with (
            self._resources as resources,
            with_gradients(),
            warnings.catch_warnings(action="ignore"),
            tempfile.TemporaryFile("w+", errors="replace") as output,
            tempfile.TemporaryFile("w+", errors="replace") as errors,
        ):
            resources.callback(runtime.Poison.uninstall)
            address = os.path.join(resources.enter_context(tempfile.TemporaryDirectory()), "caller")
            listener = resources.enter_context(socket.create_server(address, family=socket.AF_UNIX))
            variables = {**environment, relay.CALLER: address}
            process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            resources.enter_context(process)
            resources.callback(process.kill)
            resources.enter_context(self._selector).register(listener, selectors.EVENT_READ, self._accept)
            while process.poll() is None:
                for key, _ in self._selector.select(timeout=0.01):
                    key.data(key.fileobj)
            output.seek(0)
            errors.seek(0)
            return subprocess.CompletedProcess(command, process.returncode, output.read(), errors.read())

    def _accept(self, listener: socket.socket) -> None:
        relayer = self._resources.enter_context(listener.accept()[0])
        text, descriptors, _, _ = socket.recv_fds(relayer, 4096, 2)
        if len(descriptors) < 2:
            return
        connection = self._resources.enter_context(socket.socket(fileno=descriptors[0]))
        self._resources.callback(os.close, descriptors[1])
        greeting, answer = self._started(json.loads(text), memory.SharedMemory(descriptors[1]))
        lines = self._resources.enter_context(connection.makefile("rb"))

        def serve(_: socket.socket) -> None:
            # assay closes its end without waiting for an answer.
            with suppress(ConnectionError):
                if line := lines.readline():
                    _send(connection, answer(line))
                    return
            self._selector.unregister(connection)
            relayer.close()

        self._selector.register(connection, selectors.EVENT_READ, serve)
        with suppress(ConnectionError):
            _send(connection, greeting)

    def _started(self, request: Json, shared: memory.SharedMemory) -> tuple[Json, Answerer]:
        if request["role"] == "worker":
            subject = self._subject(self._objects)
            worker = server.Server(subject.runtime, shared, subject)
            return worker.greeting(threads=1), worker.answer
        reference, greeting = greeting_of(lambda: self._load_reference(request), shared, self._place)
        self._objects += reference.objects if reference else ()
        return greeting, lambda line: reply_to(reference, line, shared, self._place) if reference else greeting


def _send(connection: socket.socket, message: Json) -> None:
    connection.sendall(json.dumps(message, allow_nan=False).encode() + b"\n")
