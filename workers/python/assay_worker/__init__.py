"""assay's worker for PyTorch, JAX and NumPy. docs/protocol.md describes what it speaks."""
