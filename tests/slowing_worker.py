"""The real NumPy worker, with a slowdown of known cause planted in it.

slowing_worker.py CAUSE SLOWDOWN CLOCK --threads N

The first program that it ever loads in a folder sets the rate: that program gets SLOWDOWN times its own time added.
With the CLOCK `real` the worker spends that time. With `model` it reports times from a formula, the same in every run.
"""

import builtins
import ctypes
import json
import math
import os
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "workers" / "python"))
sys.dont_write_bytecode = True
CAUSE, SLOWDOWN, CLOCK = sys.argv[1], float(sys.argv[2]), sys.argv[3]
THREADS = int(sys.argv[-1])
sys.argv[1:4] = ["numpy"]
os.environ["OPENBLAS_NUM_THREADS"] = str(THREADS)

from assay_worker import __main__, lowering, server  # noqa: E402

MOVEMENTS = {"permute", "transpose", "reshape", "contiguous", "cat", "stack", "slice"}
FACTORISATIONS = {"svd", "qr", "eigh", "solve", "inv", "cholesky"}
ELEMENTWISE = {"add", "sub", "mul", "div", "neg", "sqrt", "exp", "tanh", "sum", "conj", "where", "vector_norm", "cross"}
MODEL_SECONDS = {"dispatch": 1e-6, "gemm": 1e-9, "layout": 1e-9, "factorisation": 1e-8, "elementwise": 1e-9}
PAGE, PAGES_AT_ONCE = 4096, 16
RATES = Path(f"{CAUSE}-{SLOWDOWN}.json")
LIBC = ctypes.CDLL(None)
LIBC.malloc.restype, LIBC.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]


def einsum_work(call):
    """Multiply-adds, and the elements of every term."""
    terms = call.attrs["inputs"]
    pairs = zip(terms, call.operands, strict=True)
    extents = {label: size for term, each in pairs for label, size in zip(term, each.shape, strict=True)}
    pending, products, elements = list(terms), 0, 0
    for pair, result in zip(call.attrs["path"], call.attrs["steps"], strict=True):
        products += math.prod(extents[label] for label in {label for at in pair for label in pending[at]})
        elements += sum(math.prod(extents[label] for label in pending[at]) for at in pair)
        pending = [term for at, term in enumerate(pending) if at not in pair] + [result]
    return products, elements


def work_of(call, elementwise_results):
    elements = max(math.prod(each.shape) for each in call.operands + call.results)
    work = Counter(dispatch=1, allocation=elements, threading=THREADS - 1)
    if call.op == "einsum":
        work["gemm"], work["layout"] = einsum_work(call)
    elif call.op == "matmul":
        work["gemm"] = math.prod(call.result.shape) * call.operands[0].shape[-1]
    elif call.op in MOVEMENTS:
        work["layout"] = elements
    elif call.op in FACTORISATIONS:
        work["factorisation"] = elements * min(call.operands[0].shape[-2:])
    elif call.op in ELEMENTWISE:
        work["elementwise"] = elements
        work["fusion"] = elements * any(each.code in elementwise_results for each in call.operands)
        elementwise_results.add(call.result.code)
    return work


def touch_fresh_pages():
    """glibc maps a block this large anew each time, unless it is told otherwise."""
    block = LIBC.malloc(40 << 20)
    ctypes.memset(block, 1, PAGE * PAGES_AT_ONCE)
    LIBC.free(block)


class Plant:
    def __init__(self):
        self.rate, self.pages_seconds = json.loads(RATES.read_text()) if RATES.exists() else (0, 0)
        self.units = self.modelled = self.debt = 0

    def __call__(self, result, units, modelled):
        self.units += units
        if CLOCK == "model":
            is_spared = CAUSE == "allocation" and "GLIBC_TUNABLES" in os.environ
            self.modelled += modelled + (0 if is_spared else self.rate * units)
            return result
        self.debt += self.rate * units
        if CAUSE == "allocation":
            while self.debt > self.pages_seconds:
                touch_fresh_pages()
                self.debt -= self.pages_seconds
        elif self.debt > 0:
            deadline = time.perf_counter() + self.debt
            while (now := time.perf_counter()) < deadline:
                pass
            self.debt = deadline - now
        return result

    def set_rate(self, call):
        self.units = 0
        seconds = min(timed(call, 1)[0] for _ in range(5))
        self.pages_seconds = min(real_timed(touch_fresh_pages, 20)[0] for _ in range(5)) / 20
        self.rate = SLOWDOWN * seconds / (self.units / 5)
        RATES.write_text(json.dumps([self.rate, self.pages_seconds]))


def timed(call, calls):
    if CLOCK == "real":
        return real_timed(call, calls)
    builtins.plant.modelled = 0
    outputs = call()
    return calls * (builtins.plant.modelled + 1e-7), outputs


def load(self, request):
    reply = real_load(self, request)
    if SLOWDOWN and not builtins.plant.rate:
        builtins.plant.set_rate(self._loaded[request["id"]].call)
    return reply


def body(self, index, context):
    outer, self.elementwise_results = getattr(self, "elementwise_results", None), set()
    lines = real_body(self, index, context)
    self.elementwise_results = outer
    return lines


def statements(self, call, context):
    *lines, last = real_statements(self, call, context)
    if call.op not in self._dialect.ops:
        return [*lines, last]
    work = work_of(call, self.elementwise_results)
    modelled = sum(seconds * work[cause] for cause, seconds in MODEL_SECONDS.items())
    results, expression = last.split(" = ", 1)
    return [*lines, f"{results} = plant(({expression}), {work[CAUSE]}, {modelled})"]


builtins.plant = Plant()
real_timed, server._timed = server._timed, timed
real_load, server.Server._load = server.Server._load, load
real_body, lowering._Module._body = lowering._Module._body, body
real_statements, lowering._Module._statements = lowering._Module._statements, statements
__main__.main()
