"""Answers the protocol's requests."""

import functools
import gc
import json
import re
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .kernel import Kernel, KernelError
from .lowering import Source, Task, lower
from .memory import SharedMemory
from .program import Json, UnsupportedError
from .reproducer import reproducer
from .runtime import Outputs, Poison, Runtime
from .timer import timer

PROTOCOL_VERSION = 1
CACHED_FUNCTIONS = 1024
REASON_LENGTH = 400
# Reasons end up in records, which hold no path of the machine.
DIRECTORIES = re.compile(r"(?<![\w:/)\]])/(?:[^\s/'\"]+/)+")


@dataclass(frozen=True)
class Loaded:
    mode: str
    call: Callable[[], Outputs]
    # Overwrites outputs that the calls reuse, so that only a call in the timer can make them right.
    spoil: Callable[[], None] | None


@functools.lru_cache(CACHED_FUNCTIONS)
def _executed(source: Source, mode: str, kernel: Callable[..., Outputs] | None = None) -> Callable[..., Outputs]:
    """Programs that differ only in shapes often share their source. Constants belong to the mode that built them."""
    namespace: dict[str, Any] = {"kernel": kernel}
    exec(compile(source.text, f"<{mode} program>", "exec"), namespace)
    function: Callable[..., Outputs] = namespace[source.entry]
    return function


def _task(request: Json, query: Json, calls_kernel: bool) -> Task:
    if not query["nesting"]:
        return Task(request["mode"], calls_kernel=calls_kernel)
    moving, differentiated = (
        tuple(at for at, tensor in enumerate(request[key]) if tensor is not None) for key in ("direction", "cotangent")
    )
    return Task(request["mode"], query["nesting"], moving, differentiated, calls_kernel=calls_kernel)


def _arguments(request: Json, derivative: bool) -> list[Json]:
    tensors = request["inputs"] + (request["direction"] + request["cotangent"] if derivative else [])
    return [tensor for tensor in tensors if tensor is not None]


def _timed(call: Callable[[], Outputs], calls: int) -> tuple[float, Outputs]:
    earlier_calls = range(calls - 1)
    gc.disable()
    try:
        start = time.perf_counter()
        for _ in earlier_calls:
            call()
        outputs = call()
        return time.perf_counter() - start, outputs
    finally:
        gc.enable()


class Server:
    def __init__(self, runtime: Runtime, memory: SharedMemory, kernel: Kernel | None = None) -> None:
        self._kernel = kernel
        self._runtime = runtime
        self._memory = memory
        self._loaded: dict[int, Loaded] = {}
        self._function = functools.lru_cache(CACHED_FUNCTIONS)(self._build_function)
        self._handlers = {
            "run": self._run,
            "source": self._source,
            "timer": self._timer,
            "load": self._load,
            "time": self._time,
            "unload": self._unload,
        }

    def serve(self, connection: socket.socket, threads: int) -> None:
        def send(message: Json) -> None:
            connection.sendall(json.dumps(message, allow_nan=False).encode() + b"\n")

        try:
            send(self._hello(threads))
            for line in connection.makefile("rb"):
                send(self._answer(line))
        except ConnectionError:
            return  # assay closed the socket without waiting for the answer.

    def _hello(self, threads: int) -> Json:
        runtime = self._runtime
        return {
            "assay_worker": PROTOCOL_VERSION,
            "library": runtime.dialect.name,
            "version": runtime.version,
            "commit": runtime.commit,
            "blas": runtime.blas,
            "threads": threads,
            "device": runtime.device,
            "setup": runtime.setup,
            "layouts": list(runtime.dialect.views),
            "operands": self._kernel.operands if self._kernel else None,
        }

    def _answer(self, line: bytes) -> Json:
        try:
            request = json.loads(line)
            if request["request"] not in self._handlers:
                raise UnsupportedError(f"unknown request {request['request']!r}")
            return self._handlers[request["request"]](request)
        except Exception as error:
            return self._failure(error)

    def _failure(self, error: Exception) -> Json:
        if isinstance(error, UnsupportedError):
            return {"status": "unsupported", "reason": str(error)}
        message = DIRECTORIES.sub("", " ".join(str(error).split())).encode(errors="replace").decode()
        if isinstance(error, KernelError):
            return {"status": "error", "reason": message[:REASON_LENGTH]}
        return {
            "status": self._runtime.status_of(error),
            "reason": f"{type(error).__name__}: {message}"[:REASON_LENGTH],
        }

    def _build_function(self, program_text: str, task: Task) -> Callable[..., Outputs]:
        program = json.loads(program_text)
        kernel = self._kernel.bound(program, bool(task.nesting)) if self._kernel else None
        return _executed(lower(program, task, self._runtime.dialect), task.mode, kernel)

    def _read(self, tensors: list[Json]) -> list[Any]:
        def read(tensor: Json) -> Any:
            compact = self._runtime.from_host(self._memory.read(tensor))
            if "layout" not in tensor:
                return compact
            dialect = self._runtime.dialect
            view = f"{dialect.imports}\nview = lambda x: {dialect.views[tensor['layout']]}"
            return _executed(Source(view, "view"), "eager")(compact)

        return list(map(read, tensors))

    def _run(self, request: Json) -> Json:
        # A loaded program would have to compile again, inside a timer.
        if not self._loaded and self._runtime.should_forget():
            self._function.cache_clear()
            _executed.cache_clear()
            self._runtime.forget()
        Poison.is_on = True
        program_text, free = json.dumps(request["program"]), request["free"]
        arguments: list[Any] = []
        results = []
        with self._runtime.entered(request["mode"]):
            for query in request["queries"]:
                try:
                    function = self._function(program_text, _task(request, query, bool(self._kernel)))
                    needed = _arguments(request, bool(query["nesting"]))
                    arguments += self._read(needed[len(arguments) :])
                    result: Json = {"status": "ok"}
                    for key, tensors in self._observe(function, arguments[: len(needed)], len(request["inputs"])):
                        result[key], free = self._memory.write(map(self._runtime.to_host, tensors), free)
                    results.append(result)
                except Exception as error:
                    results.append(
                        self._failure(self._kernel.blamed(error, bool(query["nesting"])) if self._kernel else error)
                    )
                if self._kernel:
                    arguments.clear()  # It may have changed them.
        return {"results": results}

    def _observe(
        self, function: Callable[..., Outputs], arguments: list[Any], inputs: int
    ) -> Iterator[tuple[str, Outputs]]:
        """The keys of a result. Each is copied out before the next is computed."""
        yield "tensors", function(*arguments)
        if self._kernel:
            yield "inputs", arguments[:inputs]
            yield "again", function(*arguments)

    def _source(self, request: Json) -> Json:
        (query,) = request["queries"]
        dialect, task = self._runtime.dialect, _task(request, query, bool(self._kernel))
        arguments = [(self._memory.read(each), each.get("layout")) for each in _arguments(request, bool(task.nesting))]
        preamble = self._kernel.source(request["program"]) if self._kernel else ""
        return {"status": "ok", "source": reproducer(request["program"], task, dialect, arguments, preamble)}

    def _timer(self, request: Json) -> Json:
        if self._kernel:
            raise UnsupportedError("a kernel is its own source")
        source = timer(request["program"], request["mode"], self._runtime.dialect, request["threads"])
        return {"status": "ok", "source": source}

    def _load(self, request: Json) -> Json:
        mode = request["mode"]
        Poison.is_on = False
        with self._runtime.entered(mode):
            start = time.perf_counter()
            inputs, spoil = self._read(request["inputs"]), None
            if self._kernel:
                bare, spoil = self._kernel.prepared(request["program"], inputs)
            else:
                function = self._function(json.dumps(request["program"]), Task(mode, timed=True))
                bare = functools.partial(function, *inputs)
            call = self._runtime.forcing(bare)
            seconds = time.perf_counter() - start
        self._loaded[request["id"]] = Loaded(mode, call, spoil)
        return {"status": "ok", "prepare_seconds": seconds}

    def _time(self, request: Json) -> Json:
        if request["id"] not in self._loaded:
            raise ValueError(f"no program is loaded as {request['id']}")
        if request["calls"] < 1:
            raise ValueError("calls must be at least 1")
        loaded = self._loaded[request["id"]]
        with self._runtime.entered(loaded.mode):
            for _ in range(request.get("warmups", 0)):
                loaded.call()
            if loaded.spoil and request.get("outputs"):
                loaded.spoil()
            seconds, outputs = _timed(loaded.call, request["calls"])
            reply: Json = {"status": "ok", "seconds": seconds}
            if request.get("outputs"):
                reply["tensors"], _ = self._memory.write(map(self._runtime.to_host, outputs), request["free"])
        return reply

    def _unload(self, request: Json) -> Json:
        self._loaded.pop(request["id"], None)
        self._runtime.release_memory()
        return {"status": "ok"}
