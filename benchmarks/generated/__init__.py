"""The steps of `tritonbench.py`, which studies kernels that language models wrote."""
