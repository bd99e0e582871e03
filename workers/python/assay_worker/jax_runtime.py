"""JAX, imported."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import jax
import jax.numpy as jnp
import jaxlib
import numpy as np

from .jax_dialect import MODULES, JaxDialect
from .linux import loaded_blas, near_mapping_limit
from .memory import BITS_OF, HostTensor
from .runtime import Outputs, Runtime

UNSUPPORTED = re.compile(
    r"not implemented|unimplemented|not supported|unsupported|does not (accept|support)|only supports?"
    r"|must be real|requires real|complex values have no ordering|must not be empty|not well defined for complex"
    r"|module '[\w.]+' has no attribute|unexpected keyword argument|RFFT input must be float32",
    re.IGNORECASE,
)
REQUESTS_BETWEEN_MAPPING_COUNTS = 16


class JaxRuntime(Runtime):
    declarations = (
        {"op": "angle", "kind": "signed_zero", "source": "jax.numpy.angle implements numpy.angle: see its notes"},
    )
    rule_callers = ("process_custom_jvp_call", "process_custom_vjp_call")

    def __init__(self, threads: int, compile_cache: str | None) -> None:
        self.dialect = JaxDialect()
        self.version = jax.__version__
        self.commit = getattr(jax.version, "_git_hash", None)
        self._requests = 0
        if threads:
            self._take_over(threads, compile_cache)
        else:
            self.dialect.imports = MODULES
            self.setup, self.blas = {}, "XLA"

    def _take_over(self, threads: int, compile_cache: str | None) -> None:
        settings: dict[str, object] = {"jax_enable_x64": True}
        if threads == 1:
            # Otherwise Python runs ahead on one thread while XLA computes on another.
            settings["jax_cpu_enable_async_dispatch"] = False
        self.setup = {name: str(value) for name, value in settings.items()}
        if compile_cache:
            settings["jax_compilation_cache_dir"] = os.path.join(compile_cache, "jax")
            # Eager mode compiles each op for each shape, and none of these takes long enough for the default.
            settings["jax_persistent_cache_min_compile_time_secs"] = 0
            self.setup["compilation cache"] = "kept across restarts"
        # A whole traceback tells whether an error came from a kernel's derivative rule.
        settings["jax_traceback_filtering"] = "off"
        for name, value in settings.items():
            jax.config.update(name, value)
        self.setup["jaxlib"] = jaxlib.__version__
        if jax.config.jax_platforms == "cpu":
            # JAX takes LAPACK from SciPy, at the first factorisation. Tracing one to HLO loads it.
            jax.jit(jax.lax.linalg.lu).lower(np.eye(2))
            self.blas = f"XLA; LAPACK from {loaded_blas()}"

    def use_card(self, tf32: bool) -> None:
        try:
            (card, *_) = jax.devices("cuda")
        except RuntimeError as error:
            raise SystemExit(f"JAX {self.version} cannot use CUDA: {error}") from error
        precision = "tensorfloat32" if tf32 else "highest"
        self.dialect.imports += f"\njax.config.update('jax_default_matmul_precision', {precision!r})"
        exec(self.dialect.imports, {})
        self.blas = f"XLA on {' '.join(card.client.platform_version.split())}"

    def from_host(self, tensor: HostTensor) -> Any:
        array = tensor.array.view(getattr(jnp, tensor.dtype)) if tensor.dtype in BITS_OF else tensor.array
        return jax.device_put(array).block_until_ready()

    def to_host(self, tensor: Any) -> HostTensor:
        array = np.asarray(tensor)
        return HostTensor(array.dtype.name, array.view(BITS_OF.get(array.dtype.name) or array.dtype))

    def forcing(self, call: Callable[[], Outputs]) -> Callable[[], Outputs]:
        def forced() -> Outputs:
            outputs = call()
            for output in outputs:
                output.block_until_ready()
            return outputs

        forced()
        return forced

    def status_of(self, error: Exception) -> str:
        if self.device != "cpu" and "RESOURCE_EXHAUSTED" in str(error):
            return "unsupported"
        return "unsupported" if isinstance(error, NotImplementedError) or UNSUPPORTED.search(str(error)) else "error"

    def tracked_call(self, function: Callable[..., Outputs], inputs: Sequence[Any]) -> Outputs:
        outputs: Outputs = jax.vjp(function, *inputs)[0]
        return outputs

    def frozen(self, tensor: Any) -> Any:
        return jax.lax.stop_gradient(tensor)

    def entered(self, mode: str) -> AbstractContextManager[object]:
        return nullcontext() if jax.config.jax_enable_x64 else self.as_at_home(["float64"])

    def as_at_home(self, dtypes: Iterable[str]) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = jax.enable_x64(
            not {"float64", "int64", "complex128"}.isdisjoint(dtypes)
        )
        return context

    def should_forget(self) -> bool:
        # Each compiled kernel keeps memory mappings, and XLA aborts when the process has none left.
        self._requests += 1
        return self._requests % REQUESTS_BETWEEN_MAPPING_COUNTS == 0 and near_mapping_limit()

    def forget(self) -> None:
        jax.clear_caches()
        gc.collect()


start = JaxRuntime
