"""Records PyTorch code where it reaches the dispatcher, before any op has been decomposed."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .._core import TraceError
from .._tensor import Tensor
from .._tree import leaves, mapped
from . import steps
from .libraries import dtype_of, numbers_of, runtime_of, to_host, unrecorded
from .memory import ByIdentity, Layout, Memory
from .session import Session
from .torch_steps import MAPPINGS, VIEW_MAPPINGS, Use

# Their results say what the function does next, or what shape something has.
DECISIONS = {
    "_local_scalar_dense",
    "nonzero",
    "equal",
    "allclose",
    "_unique2",
    "unique_dim",
    "unique_consecutive",
    "bincount",
    "repeat_interleave",
}
# By name, the value that fills the result. They read nothing of an operand but its type.
FILLS = {
    f"{front}{stem}{back}": value
    for stem, value in (("zeros", 0), ("ones", 1), ("empty", 0), ("full", None))
    for front, back in (("", ""), ("new_", ""), ("", "_like"))
} | {"empty_strided": 0, "new_empty_strided": 0}
CHECKS = {"_linalg_check_errors", "_assert_async", "_assert_tensor_metadata", "_is_all_true", "_is_any_true"}
# A fill of more elements is recorded and not made.
MOST_FILLED = 1 << 22


def _tensors_in(tree: Any) -> list[Any]:
    return [leaf for leaf in leaves(tree).values() if isinstance(leaf, torch.Tensor)]


def _layout_of(tensor: Any) -> Layout:
    return Layout(dtype_of(tensor), tuple(tensor.shape), tensor.stride(), tensor.storage_offset())


def _is_without_gradient() -> bool:
    """True under `no_grad`. The forward pass of an `autograd.Function` turns both modes off, and is differentiated."""
    return not torch.is_grad_enabled() and bool(torch._C._is_fwd_grad_enabled())


class Tensors:
    """What each of PyTorch's tensors holds. One that does not depend on the inputs really holds it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._memories = ByIdentity()
        self._detached = ByIdentity()
        # The tensors that need a gradient, each with the one that it had before.
        self.leaves: dict[int, tuple[Any, Any]] = {}

    def is_recorded(self, tensor: Any) -> bool:
        return id(tensor.untyped_storage()) in self._memories

    def is_detached(self, tensor: Any) -> bool:
        return id(tensor) in self._detached

    def detach(self, tensor: Any) -> None:
        self._detached.keep(tensor, True)

    def holding(self, value: Tensor) -> Any:
        tensor = torch.empty(value.shape, dtype=getattr(torch, value.dtype), device="cpu")
        self._memories.keep(tensor.untyped_storage(), Memory(value))
        return tensor

    def read(self, tensor: Any) -> Tensor:
        if not self.is_recorded(tensor):
            return steps.stored(self.elements(tensor), dtype_of(tensor))
        value: Tensor = self._memories[id(tensor.untyped_storage())].read(_layout_of(tensor))
        value = steps.unary("conj", value) if tensor.is_conj() else value
        value = -value if tensor.is_neg() else value
        return steps.detached(value) if self.is_detached(tensor) or _is_without_gradient() else value

    def elements(self, tensor: Any) -> Any:
        if self.is_recorded(tensor):
            return self.read(tensor).elements()
        return numbers_of(unrecorded(lambda: to_host(tensor)))

    def real(self, tensor: Any) -> Any:
        """A tensor that really has the elements."""
        if not self.is_recorded(tensor):
            return tensor
        host = self.session.host_of(self.read(tensor).value)
        return unrecorded(lambda: runtime_of("torch").from_host(host))

    def _memory_of(self, tensor: Any) -> Memory:
        if not self.is_recorded(tensor):
            storage = tensor.untyped_storage()
            whole = unrecorded(lambda: torch.empty(0, dtype=tensor.dtype, device=tensor.device).set_(storage))
            self._memories.keep(storage, Memory(self.read(whole)))
        memory: Memory = self._memories[id(tensor.untyped_storage())]
        return memory

    def write(self, tensor: Any, value: Tensor) -> None:
        value = steps.unary("conj", value) if tensor.is_conj() else value
        self._memory_of(tensor).write(_layout_of(tensor), -value if tensor.is_neg() else value)

    def shortcut(self, view: Any, value: Tensor) -> None:
        """Until the next write, the view reads as this value, which takes fewer or plainer steps than its strides."""
        self._memory_of(view).seen[_layout_of(view)] = value

    def start_gradient(self, tensor: Any) -> None:
        """Gives a leaf a value of its own, so that its gradient is not that of what it was copied from."""
        with torch.enable_grad():
            value = self.read(tensor)
        if self.is_detached(tensor):
            # It must not take over the memory that it shares.
            tensor.data = self.holding(value)
            del self._detached[id(tensor)]
        source = value.value.source
        own = value if source is None and id(tensor) in self.leaves else steps.unary("contiguous", value)
        own.value.varies = True
        self.write(tensor, own)
        self.leaves.setdefault(id(tensor), (tensor, tensor.grad))


class _Dispatch(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self._tensors = tensors
        self._decomposing: list[Any] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise each recording process would spend seconds on importing the compiler."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, tensors = kwargs or {}, self._tensors
        name = func._schema.name.removeprefix("aten::")
        if name in FILLS and "out" not in kwargs:
            return self._filled(name, func, args, kwargs)
        is_recorded = any(map(tensors.is_recorded, _tensors_in((args, kwargs))))
        is_composite = func._can_decompose()
        if torch.Tag.nondeterministic_seeded in func.tags and not is_composite and name not in MAPPINGS:
            tensors.session.lack(f"{name} draws random numbers; pass them as an argument, or turn training off")
        if not is_recorded:
            return func(*args, **kwargs)
        for attempt in (self._mapped, self._stored, self._viewed, self._decomposed, self._decided):
            if (result := attempt(name, func, args, kwargs)) is not NotImplemented:
                return result
        tensors.session.lack(name)
        # The function goes on with the op's real results, so that all that is lacking shows at once.
        results = self._run_for_real(func, args, kwargs)
        return mapped(
            lambda _, each: tensors.holding(tensors.read(each)) if isinstance(each, torch.Tensor) else each, results
        )

    def _run_for_real(self, func: Any, args: Any, kwargs: Any) -> Any:
        given, named = mapped(
            lambda _, each: self._tensors.real(each) if isinstance(each, torch.Tensor) else each, (args, kwargs)
        )
        return func(*given, **named)

    def _filled(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        value: Any = args[-1] if FILLS[name] is None else FILLS[name]
        shape = args[0].shape if name.endswith("_like") else args[name.startswith("new_")]
        if math.prod(shape) <= MOST_FILLED:
            result = func(*args, **kwargs)
            return result.zero_() if "empty" in name and 0 not in result.stride() else result
        inherited = (
            args[0].dtype
            if isinstance(args[0], torch.Tensor)
            else torch.tensor(float(value) if FILLS[name] is not None else value).dtype
        )
        return self._tensors.holding(
            steps.full(shape, value, str(kwargs.get("dtype") or inherited).removeprefix("torch."))
        )

    def _mapped(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        if name in CHECKS:
            return torch.tensor(name == "_is_all_true") if name.startswith("_is") else None
        if name not in MAPPINGS or any(each.is_out for each in func._schema.arguments):
            return NotImplemented
        result = MAPPINGS[name](Use(self._tensors, func, args, kwargs))
        return mapped(lambda _, each: self._tensors.holding(each) if isinstance(each, Tensor) else each, result)

    def _stored(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        """An op that writes is the op that does not, and then a write."""
        outs = [kwargs[each.name] for each in func._schema.arguments if each.is_out]
        is_in_place = name.endswith("_") and not name.endswith("__") and torch.Tag.inplace_view not in func.tags
        plain = getattr(torch.ops.aten, name.removesuffix("_"), None)
        if plain is None or not (outs or is_in_place):
            return NotImplemented
        with self:
            names = {each.name for each in func._schema.arguments if each.is_out}
            results = plain(*args, **{key: each for key, each in kwargs.items() if key not in names})
        for target, result in zip(_tensors_in(outs or args[0]), _tensors_in(results), strict=True):
            if outs and target.shape != result.shape:
                target.resize_(result.shape).zero_()
            self._tensors.write(target, self._tensors.read(result))
            if target.requires_grad:
                self._tensors.start_gradient(target)
        return args[0] if not outs else outs[0] if len(outs) == 1 else tuple(outs)

    def _viewed(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        is_view = func.is_view or torch.Tag.inplace_view in func.tags or name == "_unsafe_view"
        if (
            not is_view
            or (func._can_decompose() and name not in VIEW_MAPPINGS)
            or name in ("resize_", "resize_as_", "set_")
        ):
            return NotImplemented
        tensors, results = self._tensors, func(*args, **kwargs)
        is_detached = name.startswith("detach") or tensors.is_detached(args[0]) or _is_without_gradient()
        if name in VIEW_MAPPINGS and not (is_detached or results.is_conj() or results.is_neg() or args[0].is_conj()):
            tensors.shortcut(results, VIEW_MAPPINGS[name](Use(tensors, func, args, kwargs)))
        for result in _tensors_in(results) if is_detached else ():
            if result is not args[0] or name == "detach_":
                tensors.detach(result)
        return results

    def _decomposed(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        # A primitive of the decompositions runs as the op that it stands for, which may have led to it.
        if func in self._decomposing or (name in DECISIONS and not func._can_decompose()):
            return NotImplemented
        form = (
            func.decompose
            if func._can_decompose()
            else decomposition_table.get(func) or getattr(func, "impl_aten", None)
        )
        if form is None:
            return NotImplemented
        self._decomposing.append(None if func._can_decompose() else func)
        try:
            with self:
                return form(*args, **kwargs)
        finally:
            self._decomposing.pop()

    def _decided(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        return self._run_for_real(func, args, kwargs) if name in DECISIONS else NotImplemented


class _Functions(TorchFunctionMode):  # type: ignore[misc]
    """Takes the calls that pass the dispatcher by: autograd, and direct looks at a tensor's memory."""

    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self._tensors = tensors
        self._handlers: dict[Any, Callable[..., Any]] = {
            torch.Tensor.backward: self._backward,
            torch.autograd.backward: self._backward,
            torch.autograd.grad: self._grad,
            torch.Tensor.data.__get__: torch.Tensor.detach,
            torch.Tensor.__repr__: lambda x, **_: f"tensor of shape {list(x.shape)}",
            torch.Tensor.tolist: lambda x: tensors.elements(x).tolist(),
            **dict.fromkeys((torch.Tensor.numpy, torch.Tensor.__array__), self._left_pytorch),
        }

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, tensors = kwargs or {}, self._tensors
        given = _tensors_in((args, kwargs))
        for each in given:
            if each.requires_grad and id(each) not in tensors.leaves and self._is_own_leaf(each):
                tensors.start_gradient(each)
        if not any(map(tensors.is_recorded, given)):
            return func(*args, **kwargs)
        if func in (torch.tensor, torch.as_tensor, torch.asarray) and isinstance(args[0], list | tuple):
            return self._stacked(args[0]).detach().to(kwargs.get("dtype"))
        return self._handlers.get(func, func)(*args, **kwargs)

    def _is_own_leaf(self, tensor: Any) -> bool:
        """A parameter that the function closes over is a constant, and needs no steps until a gradient asks for it."""
        return bool(tensor.is_leaf) and not isinstance(tensor, torch.nn.Parameter)

    def _stacked(self, items: Any) -> Any:
        return (
            torch.stack(list(map(self._stacked, items))) if isinstance(items, list | tuple) else torch.as_tensor(items)
        )

    def _left_pytorch(self, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        if tensor.is_floating_point() or tensor.is_complex():
            self._tensors.session.lack("a floating tensor becomes a NumPy array")
        return self._tensors.elements(tensor)

    def _gradients(self, outputs: Any, weights: Any, wanted: Sequence[Any], keeps_graph: bool) -> list[Any]:
        tensors, results = self._tensors, _tensors_in(outputs)
        given = list(leaves(weights).values()) if weights is not None else [None] * len(results)
        with torch.enable_grad():
            is_plain = given == [None] if len(given) == 1 and given[0] is None else False
            parts = [
                each if weight is None else (each * weight.detach().conj()).real.sum()
                for each, weight in zip(results, given, strict=True)
            ]
            loss = steps.total(steps.reshaped(tensors.read(each), ()) for each in parts)
            value, gradients = steps.value_and_gradient(loss, [tensors.read(each) for each in wanted])
        if is_plain:
            # The program must not compute the loss twice.
            tensors.write(results[0], value)
        held = [None if each is None else tensors.holding(each) for each in gradients]
        for each in () if keeps_graph else _tensors_in(held):
            tensors.detach(each)
        return held

    def _backward(
        self,
        outputs: Any,
        gradient: Any = None,
        *,
        create_graph: bool = False,
        inputs: Any = None,
        grad_tensors: Any = None,
        **_: Any,
    ) -> None:
        wanted = _tensors_in(inputs) or [each for each, _ in self._tensors.leaves.values() if each.requires_grad]
        weights = grad_tensors if gradient is None else gradient
        for leaf, found in zip(wanted, self._gradients(outputs, weights, wanted, create_graph), strict=True):
            if found is not None:
                leaf.grad = found if leaf.grad is None else leaf.grad + found

    def _grad(
        self, outputs: Any, inputs: Any, grad_outputs: Any = None, *, create_graph: bool = False, **options: Any
    ) -> Any:
        if options.get("is_grads_batched"):
            raise TraceError("batched gradients cannot be recorded")
        wanted = _tensors_in(inputs)
        found = self._gradients(outputs, grad_outputs, wanted, create_graph)
        fills = options.get("materialize_grads")
        return tuple(
            torch.zeros_like(leaf) if each is None and fills else each for leaf, each in zip(wanted, found, strict=True)
        )


@contextmanager
def _recording(tensors: Tensors) -> Iterator[None]:
    try:
        # Below autograd, composite ops such as `linear` reach the mode whole.
        with torch.enable_grad(), torch._C._AutoDispatchBelowADInplaceOrView(), _Dispatch(tensors), _Functions(tensors):
            yield
    finally:
        for leaf, before in tensors.leaves.values():
            with suppress(RuntimeError):
                leaf.grad = before


def run(session: Session, function: Callable[..., Any]) -> tuple[Any, list[Tensor]]:
    tensors = Tensors(session)
    inputs = [tensors.holding(each) for each in session.tensors]
    for tensor, described in zip(inputs, session.inputs, strict=True):
        if described.needs_gradient:
            tensors.leaves[id(tensor)] = (tensor.requires_grad_(), None)
    with _recording(tensors):
        result = function(*inputs)
    return mapped(lambda _, each: tensors.read(each) if isinstance(each, torch.Tensor) else each, result), list(
        map(tensors.read, inputs)
    )
