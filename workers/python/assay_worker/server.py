"""Answers the protocol's requests."""

import functools
import gc
import json
import math
import re
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from .kernel import Kernel, KernelError
from .linux import remove_openmp_registration
from .lowering import Source, Task, defined, lower
from .memory import HostTensor, SharedMemory
from .program import Json, NoDerivativeError, UnsupportedError
from .reproducer import reproducer
from .runtime import Outputs, Poison, Runtime
from .timer import timer
from .training_calls import TrainingCalls

PROTOCOL_VERSION = 1
CACHED_FUNCTIONS = 1024
REASON_LENGTH = 400
# Up to this many elements of input, further calls cost next to nothing.
SMALL_INPUTS = 4096
# Above it, more follow only if the first further calls took under this many seconds.
QUICK_CALLS = 0.25
# Reasons end up in records, which hold no path of the machine.
DIRECTORIES = re.compile(r"(?<![\w:/)\]])/(?:[^\s/'\"]+/)+")


@dataclass(frozen=True)
class Loaded:
    mode: str
    call: Callable[[], Outputs]
    # Overwrites outputs that the calls reuse, so that only a call in the timer can make them right.
    spoil: Callable[[], None] | None
    # The same program, for a call on other inputs.
    function: Callable[..., Outputs]
    inputs: list[Any]


# Programs that differ only in shapes often share their source. Constants belong to the mode that built them.
_executed = functools.lru_cache(CACHED_FUNCTIONS)(defined)


def _task(request: Json, query: Json, calls_kernel: bool) -> Task:
    task = Task(request["mode"], query["nesting"], calls_kernel=calls_kernel, kernel_node=request.get("kernel_node"))
    if not task.nesting:
        return task
    moving, differentiated = (
        tuple(at for at, tensor in enumerate(request[key]) if tensor is not None) for key in ("direction", "cotangent")
    )
    # What later nodes make of an expanded cotangent no longer repeats.
    layouts = [(each or {}).get("layout") for each in request["cotangent"] if task.kernel_node is not None]
    kept = tuple(None if layout == "expanded" else layout for layout in layouts)
    return replace(task, moving_inputs=moving, differentiated_outputs=differentiated, kernel_layouts=kept)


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
            remove_openmp_registration()  # A kernel may have loaded OpenMP meanwhile.
            connection.sendall(json.dumps(message, allow_nan=False).encode() + b"\n")

        try:
            send(self.greeting(threads))
            for line in connection.makefile("rb"):
                send(self.answer(line))
        except ConnectionError:
            return  # assay closed the socket without waiting for the answer.

    def greeting(self, threads: int) -> Json:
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
            "ops": list(runtime.dialect.ops),
            "layouts": list(runtime.dialect.views),
            "declarations": runtime.declarations,
            "operands": self._kernel.operands if self._kernel else None,
        }

    def answer(self, line: bytes) -> Json:
        try:
            request = json.loads(line)
            if request["request"] not in self._handlers:
                raise UnsupportedError(f"unknown request {request['request']!r}")
            return self._handlers[request["request"]](request)
        except Exception as error:
            return self._failure(error)

    def _failure(self, error: Exception) -> Json:
        if isinstance(error, UnsupportedError):
            return {
                "status": "unsupported",
                "reason": str(error),
                "lacks_derivative": isinstance(error, NoDerivativeError),
            }
        message = DIRECTORIES.sub("", " ".join(str(error).split())).encode(errors="replace").decode()
        if isinstance(error, KernelError):
            return {"status": "error", "reason": message[:REASON_LENGTH]}
        return {
            "status": self._runtime.status_of(error),
            "reason": f"{type(error).__name__}: {message}"[:REASON_LENGTH],
        }

    def _build_function(self, program_text: str, task: Task) -> Callable[..., Outputs]:
        program = json.loads(program_text)
        kernel = self._kernel.bound(program, task.nesting, task.kernel_node) if self._kernel else None
        return _executed(lower(program, task, self._runtime.dialect), task.mode, kernel)

    def _laid_out(self, host: HostTensor, tensor: Json) -> Any:
        compact, dialect = self._runtime.from_host(host), self._runtime.dialect
        if "layout" not in tensor:
            return compact
        return _executed(Source(f"{dialect.imports}\nview = {dialect.view(tensor)}", "view"), "eager")(compact)

    def _read(self, tensors: list[Json]) -> list[Any]:
        return [self._laid_out(self._memory.read(tensor), tensor) for tensor in tensors]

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
        dtypes = [each["dtype"] for each in request["inputs"]]
        with (
            self._runtime.entered(request["mode"]),
            self._runtime.as_at_home(dtypes) if "call" in request["program"] else nullcontext(),
        ):
            for query in request["queries"]:
                try:
                    task = _task(request, query, bool(self._kernel))
                    function = self._function(program_text, task)
                    needed = _arguments(request, bool(query["nesting"]))
                    arguments += self._read(needed[len(arguments) :])
                    given = arguments[: len(needed)]
                    result: Json = {"status": "ok"}
                    result["tensors"], free = self._memory.write(map(self._runtime.to_host, function(*given)), free)
                    for key, tensors in self._further_calls(request, task, function, given, result):
                        hosts = list(map(self._runtime.to_host, tensors))
                        if not self._memory.holds(request["inputs"] if key == "inputs" else result["tensors"], hosts):
                            result[key], free = self._memory.write(hosts, free)
                    results.append(result)
                except Exception as error:
                    results.append(
                        self._failure(self._kernel.blamed(error, query["nesting"]) if self._kernel else error)
                    )
                if self._kernel:
                    arguments.clear()  # It may have changed them.
        return {"results": results}

    def _further_calls(
        self, request: Json, task: Task, function: Callable[..., Outputs], arguments: list[Any], result: Json
    ) -> Iterator[tuple[str, Outputs]]:
        """The other keys of a result. Each is compared, and enters `result` if it differs, before the next is made."""
        inputs, start = request["inputs"], time.perf_counter()
        is_small = sum(math.prod(each["shape"]) for each in inputs) <= SMALL_INPUTS
        is_mutable, probes = self._runtime.dialect.is_mutable, arguments[len(inputs) :]
        if self._kernel:
            yield "inputs", arguments[: len(inputs)]
        # `after_change` repeats the call too, so a large one is made again only to tell why that differed.
        is_repeated_first = is_small or not is_mutable
        if self._kernel and is_repeated_first:
            yield "again", function(*arguments)
        if is_mutable and (self._kernel or (is_small and not probes)):
            yield "after_change", self._after_change(function, inputs, probes)
        if self._kernel and not is_repeated_first and "after_change" in result:
            yield "again", function(*arguments)
        if is_small or time.perf_counter() - start < QUICK_CALLS:
            yield from self._training_calls(request, task, arguments)

    def _training_calls(self, request: Json, task: Task, arguments: list[Any]) -> Iterator[tuple[str, Outputs]]:
        if not self._kernel or task.mode != "eager" or task.nesting not in ("", "r") or task.kernel_node is not None:
            return
        source = lower(request["program"], task, self._runtime.dialect)
        kernel = self._kernel.bound(request["program"], "")
        calls = TrainingCalls(self._runtime, task, kernel, functools.partial(defined, source, task.mode))
        yield from calls.results(arguments, self._with_other_values(request["inputs"]))

    def _with_other_values(self, inputs: list[Json]) -> list[Any]:
        return [self._laid_out(self._memory.read(each).with_other_values(), each) for each in inputs]

    def _after_change(self, function: Callable[..., Outputs], inputs: list[Json], probes: list[Any]) -> Outputs:
        buffers = self._with_other_values(inputs)
        with suppress(Exception):  # The other values may make a matrix singular.
            function(*buffers, *probes)
        for buffer, each in zip(buffers, inputs, strict=True):
            buffer[...] = self._runtime.from_host(self._memory.read(each))
        return function(*buffers, *probes)

    def _source(self, request: Json) -> Json:
        (query,) = request["queries"]
        dialect, task = self._runtime.dialect, _task(request, query, bool(self._kernel))
        arguments = [(self._memory.read(each), each) for each in _arguments(request, bool(task.nesting))]
        preamble = self._kernel.source(request["program"], task.kernel_node) if self._kernel else ""
        source = reproducer(request, task, dialect, arguments, preamble)
        return {"status": "ok", "source": source, "asserts": "assertions" in request, "requires": True}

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
            task = replace(_task(request, {"nesting": ""}, bool(self._kernel)), timed=True)
            if self._kernel and task.kernel_node is None:
                bare, spoil = self._kernel.prepared(request["program"], inputs)
                function = self._kernel.unbound(request["program"])
            else:
                function = self._function(json.dumps(request["program"]), task)
                bare = functools.partial(function, *inputs)
            call = self._runtime.forcing(bare)
            seconds = time.perf_counter() - start
        self._loaded[request["id"]] = Loaded(mode, call, spoil, function, inputs)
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
            call = self._on_inputs(loaded, request["inputs"]) if "inputs" in request else loaded.call
            seconds, outputs = _timed(call, request["calls"])
            reply: Json = {"status": "ok", "seconds": seconds, "on_inputs": "inputs" in request}
            if request.get("outputs"):
                reply["tensors"], _ = self._memory.write(map(self._runtime.to_host, outputs), request["free"])
        return reply

    def _on_inputs(self, loaded: Loaded, tensors: list[Json]) -> Callable[[], Outputs]:
        """A call on these, which the library has not seen before it is made."""
        unseen, inputs = self._read(tensors), list(loaded.inputs)
        call = self._runtime.forcing(lambda: loaded.function(*inputs))
        inputs[:] = unseen
        return call

    def _unload(self, request: Json) -> Json:
        self._loaded.pop(request["id"], None)
        self._runtime.release_memory()
        return {"status": "ok"}
