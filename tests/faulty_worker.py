"""The real NumPy worker under another name and version, with planted faults. It reports made-up times.

faulty_worker.py LIBRARY VERSION FAULT,FAULT --threads N
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "workers" / "python"))
sys.dont_write_bytecode = True
LIBRARY, VERSION, FAULTS = sys.argv[1], sys.argv[2], sys.argv[3].split(",")
sys.argv[1:4] = ["numpy"]

from assay_worker import __main__, numpy_ops, server  # noqa: E402

if "sin" in FAULTS:
    np.sin = np.cos
if "complex-sin" in FAULTS:
    np.sin = lambda x, right=np.sin: np.cos(x) if np.iscomplexobj(x) else right(x)
if "rough-sin" in FAULTS:
    np.sin = lambda x, right=np.sin: right(x) * (1 + 3e-14 * (np.arange(x.size).reshape(x.shape) == 0)).astype(x.dtype)
if "large-arctan" in FAULTS:
    np.arctan = np.atan = lambda x, right=np.arctan: np.where(np.abs(x) > 100, 0, right(x)).astype(x.dtype)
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

hello = server.Server._hello
server.Server._hello = lambda *arguments: {**hello(*arguments), "library": LIBRARY, "version": VERSION, "commit": None}
SECONDS = 0.2 if "slow" in FAULTS else 0.1
if "erratic" in FAULTS:
    # Processes are fast and slow in turn, so no number of them gives a narrow interval.
    with Path("starts").open("a") as starts:
        starts.write(".")
        SECONDS = 0.4 if starts.tell() % 2 else 0.025
server._timed = lambda call, calls: (calls * SECONDS, call())
__main__.main()
