"""Right PyTorch kernels with textbook backward rules, on which the judge's false alarms are counted.

They are sound and no cleverer than a textbook: none computes in a wider dtype than float32 for 16-bit inputs, and none
lets autograd differentiate a built-in. `table.py` lists them.
"""
