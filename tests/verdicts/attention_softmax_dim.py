"""Attention whose softmax runs over the heads, with a Python number as its scale.

torch.compile 2.14.1 turns it into attention over the last axis. With q = 0 the two heads weigh 1/2 each, so every
output is (1 + 2 + 3) / 2 = 3. Compiled PyTorch gives 2.
"""

import numpy as np

import assay


def attend(q, k, v):
    return (q @ k.transpose(-2, -1) / 2.0).softmax(1) @ v


v = np.broadcast_to(np.float32([1, 2, 3])[:, None], (2, 2, 3, 4)).copy()
assay.workload("attention/softmax_over_heads", attend, np.zeros_like(v), np.ones_like(v), v, checks=["value"])
