"""assay fuzz --kernel examples/numpy_softmax.py:softmax --like softmax"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def softmax(x: NDArray[Any]) -> NDArray[Any]:
    wide = x.astype(np.promote_types(x.dtype, np.float32))
    weights = np.exp(wide - wide.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True), x.dtype)
