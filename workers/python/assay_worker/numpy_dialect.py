"""Source for NumPy, which has values only."""

from typing import ClassVar

from .dialect import Dialect
from .numpy_ops import OPS
from .numpy_style_ops import NUMBER_OPERANDS
from .program import Value, literal


class NumpyDialect(Dialect):
    name = "numpy"
    imports = "import numpy as np"
    ops = OPS
    modes = ("eager",)
    missing_dtypes = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
    forced = "np.asarray(y, order='C')"
    number_operands = NUMBER_OPERANDS
    views: ClassVar = {
        "transposed": "x.T.copy().T",
        "strided": "np.stack([x, np.ones_like(x)], -1)[..., 0]",
        "offset": "np.concatenate([np.ones(1, x.dtype), x.ravel()])[1:].reshape(x.shape)",
        "reversed": "np.flip(np.flip(x).copy()) if x.ndim else x",
    }

    def tensor(self, value: Value, elements: str) -> str:
        return f"np.array({elements}, dtype={literal(value.dtype)}).reshape({literal(value.shape)})"
