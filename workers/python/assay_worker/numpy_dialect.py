"""Source for NumPy, which has values only."""

from .dialect import Dialect
from .numpy_ops import OPS
from .program import Value, literal


class NumpyDialect(Dialect):
    name = "numpy"
    imports = "import numpy as np"
    ops = OPS
    modes = ("eager",)
    missing_dtypes = ("bfloat16",)

    def tensor(self, value: Value, elements: str) -> str:
        return f"np.array({elements}, dtype={literal(value.dtype)}).reshape({literal(value.shape)})"
