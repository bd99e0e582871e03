"""Records plain PyTorch, JAX and NumPy code as programs. docs/recording.md is the manual."""
