"""PyTorch's own product, as a kernel."""


def matmul(a, b):
    return a @ b
