"""The real NumPy worker under another name and version, with planted faults. It reports made-up times.

faulty_worker.py LIBRARY VERSION FAULT,FAULT --threads N
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "workers" / "python"))
sys.dont_write_bytecode = True
LIBRARY, VERSION, FAULTS = sys.argv[1], sys.argv[2], sys.argv[3].split(",")
sys.argv[1:4] = ["numpy"]

from assay_worker import __main__, numpy_dialect, numpy_ops, numpy_runtime, server  # noqa: E402

if "sin" in FAULTS:
    np.sin = np.cos
if "complex-sin" in FAULTS:
    np.sin = lambda x, right=np.sin: np.cos(x) if np.iscomplexobj(x) else right(x)
if "rough-sin" in FAULTS:
    np.sin = lambda x, right=np.sin: right(x) * (1 + 3e-14 * (np.arange(x.size).reshape(x.shape) == 0)).astype(x.dtype)
if "arctan" in FAULTS:
    np.arctan = np.atan = np.tan
if "large-arctan" in FAULTS:
    np.arctan = np.atan = lambda x, right=np.arctan: np.where(np.abs(x) > 100, 0, right(x)).astype(x.dtype)
if "lopsided-sin" in FAULTS:
    np.sin = lambda x, right=np.sin: np.where(
        (abs(x.imag) > 1.2) & (x.real != 0) & (abs(x.real) < 1e-20), -right(x), right(x)
    )
if "fitted-sin" in FAULTS:
    # It is right on the few digits that a shrunk case has.
    np.sin = lambda x, right=np.sin: right(x) if np.all(x * 64 == np.round(x * 64)) else np.cos(x)
if "no-sin" in FAULTS:
    del numpy_ops.OPS["sin"]
if "one-sin" in FAULTS:
    numpy_ops.OPS["sin"] = lambda call: (
        call.require(set(call.operands[0].shape) <= {1}, "of two") or call.write("np.sin({0})")
    )
if "tail" in FAULTS:
    np.sum = lambda x, right=np.sum, **options: right(x * (np.arange(x.shape[-1]) < 9) if x.ndim else x, **options)
    np.mean = lambda x, **options: (total := np.sum(x, **options)) / (x.size // max(total.size, 1))
if "exp" in FAULTS:
    np.exp = np.exp2
if "no-complex-exp" in FAULTS:

    def real_exp(call):
        call.require("complex" not in call.operands[0].dtype, "of complex numbers")
        return call.write("np.exp({0})")

    numpy_ops.OPS["exp"] = real_exp
if "stale-sin" in FAULTS:
    dtypes = []
    np.sin = lambda x, right=np.sin: dtypes.append(x.dtype) or (right(x) if x.dtype == dtypes[0] else -right(x))
if "no-exp" in FAULTS:
    del numpy_ops.OPS["exp"]
if "dead" in FAULTS:
    raise SystemExit("planted refusal to start")

if "misspelt-op" in FAULTS:
    numpy_ops.OPS["dett"] = numpy_ops.OPS["det"]
if "alias" in FAULTS:
    numpy_ops.OPS["clip"] = numpy_ops.OPS["clamp"]
if "narrow" in FAULTS:
    numpy_runtime.NumpyRuntime.from_host = lambda _, x: x.array.astype("float32" if x.dtype == "float64" else x.dtype)
if "no-rank-0" in FAULTS:
    numpy_runtime.NumpyRuntime.from_host = lambda _, x: np.atleast_1d(x.array)
if "wrong-view" in FAULTS:
    numpy_dialect.NumpyDialect.views["reversed"] = "np.flip(x)"
if "no-dtypes" in FAULTS:
    numpy_dialect.NumpyDialect.missing_dtypes = ("bool", "int32", "int64", "float16", "bfloat16")
    numpy_dialect.NumpyDialect.missing_dtypes += ("float32", "float64", "complex64", "complex128")


def break_the_protocol(worker, line, answer=server.Server.answer):
    request = json.loads(line)
    kind = request["request"]
    if "early-write" in FAULTS:
        request["free"] = 0
    if "one-program" in FAULTS and "id" in request:
        request["id"] = 0
    if "strict-keys" in FAULTS and b"later_version" in line:
        raise SystemExit("planted dislike of a key")
    if "no-source" in FAULTS and kind == "source":
        return {"status": "ok"}
    if "swapped-probes" in FAULTS and kind == "run" and request["queries"][0]["nesting"]:
        return {"results": [{"status": "ok", "tensors": request["cotangent"][1:]} for _ in request["queries"]]}
    reply = answer(worker, json.dumps(request))
    if "first-result" in FAULTS and kind == "run":
        del reply["results"][1:]
    if "op-error" in FAULTS and b"no_such_op" in line:
        reply["results"][0]["status"] = "error"
    if "no-reason" in FAULTS and b"no_such_op" in line:
        del reply["results"][0]["reason"]
    return reply


server.Server.answer = break_the_protocol
hello = server.Server.greeting
server.Server.greeting = lambda *arguments: {
    **hello(*arguments),
    "library": LIBRARY,
    "version": VERSION,
    "commit": None,
}
SECONDS = (0.2 if "slow" in FAULTS else 0.1) * (1.2 if "fifth-slower" in FAULTS else 1)
if "erratic" in FAULTS:
    # Processes are fast and slow in turn, so no number of them gives a narrow interval.
    with Path("starts").open("a") as starts:
        starts.write(".")
        SECONDS = 0.4 if starts.tell() % 2 else 0.025
server._timed = lambda call, calls: (calls * SECONDS, call())
if "more-threads" in FAULTS:
    sys.argv[-1] = "2"
__main__.main()
if "lingering" in FAULTS:
    time.sleep(600)
