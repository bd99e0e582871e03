"""PyTorch, imported."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import torch

from .linux import loaded_blas, mkl_named_in
from .memory import BITS_OF, HostTensor
from .numpy_runtime import poison_numpy
from .runtime import Outputs, Poison, Runtime
from .torch_dialect import REDUCED_PRECISION, CudaTorchDialect, TorchDialect

UNSUPPORTED = re.compile(
    r"not implemented|not (yet |currently )?supported|(does not|doesn't|do not|don't) (currently |yet )?support"
    r"|unsupported|only supports?|is not differentiable|low precision dtypes|is not intended to support"
    r"|expected (a |both inputs to be |input to be )?(real|floating|half, float)|cannot be converted to type"
    r"|doesn't handle types|dimensions of float, double|supports floating point, complex"
    r"|should be between 0 and 1|only supported for|must have floating point"
    r"|module '[\w.]+' has no attribute|unexpected keyword argument",
    re.IGNORECASE,
)
GAUGE_DEPENDENT = re.compile(r"loss function depends on this (phase term|quantity)")


def _is_lazy(tensor: Any) -> bool:
    return bool(tensor.is_conj() or tensor.is_neg() or not tensor.is_contiguous())


def _materialised(tensor: Any) -> Any:
    return tensor.clone(memory_format=torch.contiguous_format)


def _has_tangent(tensors: Sequence[Any]) -> bool:
    return any(torch.autograd.forward_ad.unpack_dual(each).tangent is not None for each in tensors)


def _compacting(call: Callable[[], Outputs]) -> Callable[[], Outputs]:
    lazy = [_is_lazy(output) for output in call()]
    if not any(lazy):
        return call
    return lambda: [_materialised(output) if copy else output for output, copy in zip(call(), lazy, strict=True)]


class TorchRuntime(Runtime):
    rule_callers = ("apply_jvp",)

    def __init__(self, threads: int, compile_cache: str | None) -> None:
        if threads:
            torch.set_num_threads(threads)
            torch.set_num_interop_threads(1)
        self.dialect = TorchDialect()
        self.version = str(torch.__version__)
        self.commit = torch.version.git_version if re.fullmatch("[0-9a-f]+", torch.version.git_version) else None
        self.blas = mkl_named_in(torch.__config__.show()) or loaded_blas()
        self.setup = {"intra-op threads": str(threads), "inter-op threads": "1"} if threads else {}
        if compile_cache:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(compile_cache, "torch")
            self.setup["compilation cache"] = "kept across restarts"

    def use_card(self, tf32: bool) -> None:
        if not torch.cuda.is_available():
            cause = "cannot use this GPU or its driver" if torch.version.cuda else "was built without CUDA"
            raise SystemExit(f"PyTorch {self.version} {cause}")
        self.dialect = CudaTorchDialect(tf32)
        exec(self.dialect.imports, {})
        self.setup |= dict.fromkeys(REDUCED_PRECISION, "False")
        # CUDA and cuBLAS start at the first product, which must not count against a case.
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).cpu()
        self.blas = f"cuBLAS of CUDA {torch.version.cuda}"

    def from_host(self, tensor: HostTensor) -> Any:
        # The copy has the alignment and strides that PyTorch's own tensors have.
        result = _materialised(torch.from_numpy(tensor.array))
        if self.device != "cpu":
            result = result.cuda()
        return result.view(getattr(torch, tensor.dtype)) if tensor.dtype in BITS_OF else result

    def to_host(self, tensor: Any) -> HostTensor:
        dtype = str(tensor.dtype).removeprefix("torch.")
        if dtype in BITS_OF:
            tensor = _materialised(tensor.detach()).view(getattr(torch, BITS_OF[dtype]))
        return HostTensor(dtype, tensor.numpy(force=True))

    def forcing(self, call: Callable[[], Outputs]) -> Callable[[], Outputs]:
        compact = _compacting(call)
        if self.device == "cpu":
            return compact

        def finished() -> Outputs:
            outputs = compact()
            torch.cuda.synchronize()
            return outputs

        torch.cuda.synchronize()
        return finished

    def status_of(self, error: Exception) -> str:
        if isinstance(error, torch.linalg.LinAlgError) or GAUGE_DEPENDENT.search(str(error)):
            return "refused"
        if isinstance(error, torch.cuda.OutOfMemoryError):
            return "unsupported"
        # Graph breaks and failed compilations, told by name because the compiler is slow to import.
        if any(base.__module__ in ("torch._dynamo.exc", "torch._inductor.exc") for base in type(error).__mro__):
            return "unsupported"
        return "unsupported" if isinstance(error, NotImplementedError) or UNSUPPORTED.search(str(error)) else "error"

    def release_memory(self) -> None:
        if self.device != "cpu":
            torch.cuda.empty_cache()

    def poison_fresh_memory(self) -> None:
        def poison(tensor: Any) -> None:
            # Tensors under a transform or a compiler have no storage.
            with suppress(RuntimeError, NotImplementedError):
                tensor.untyped_storage().fill_(0xFF)

        poison_numpy()
        for owner, name in ((torch, "empty"), (torch, "empty_like"), (torch.Tensor, "new_empty")):
            Poison.install(owner, name, poison)

    def is_cut_off(self, inputs: Sequence[Any], outputs: Outputs) -> bool:
        if any(x.requires_grad for x in inputs):
            return not any(y.requires_grad for y in outputs)
        return not torch.compiler.is_compiling() and _has_tangent(inputs) and not _has_tangent(outputs)

    def tracked_call(self, function: Callable[..., Outputs], inputs: Sequence[Any]) -> Outputs:
        return function(*(x.detach().requires_grad_(x.is_floating_point() or x.is_complex()) for x in inputs))

    def frozen(self, tensor: Any) -> Any:
        return tensor.detach()

    def entered(self, mode: str) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = torch.inference_mode() if mode == "plain" else nullcontext()
        return context


start = TorchRuntime
