"""One matrix product, which a native kernel can stand in for. examples/openblas_gemm.c is one."""

from _chains import suffix

import assay

for n in (32, 128, 512):
    for dtype in ("float64", "complex128"):
        matrix = assay.normal((n, n), dtype)
        assay.workload(f"gemm/n{n}{suffix(dtype)}", assay.op("matmul"), matrix, matrix, checks=["value"])
