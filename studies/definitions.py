"""What the study's kernels compute, where no single op says it."""

import math

import assay
from assay import Tensor


def l2norm(x: Tensor) -> Tensor:
    wide = assay.to(x, dtype="float32")
    result: Tensor = assay.to(wide / assay.sqrt(assay.sum(wide * wide, dim=-1, keepdim=True) + 1e-12), dtype=x.dtype)
    return result


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    queries, keys, values = (assay.to(each, dtype="float32") for each in (q, k, v))
    scores = queries @ assay.transpose(keys, dim0=0, dim1=1) / math.sqrt(q.shape[-1])
    result: Tensor = assay.to(assay.softmax(scores, dim=-1) @ values, dtype=q.dtype)
    return result
