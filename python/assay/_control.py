"""Functions, loops and gradients: the steps that call a function of their own."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from ._core import TraceError
from ._data import SCALARS
from ._graph import Value, current_scope, entered
from ._tensor import Tensor, as_tensor, is_tensor
from ._tree import leaves, mapped, outline, path_text

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
State = TypeVar("State")


@dataclass(frozen=True)
class _Traced:
    index: int
    # The nest that the function returned, with the tensors of its own scope.
    result: Any
    captured: list[Value]

    def call(self, op: str, arguments: Any, **attrs: Any) -> list[Value]:
        return current_scope().add(op, _values(arguments) + self.captured, {"function": self.index, **attrs})


def _values(tree: Any) -> list[Value]:
    return [leaf.value for leaf in leaves(tree).values() if isinstance(leaf, Tensor)]


def _with_values(tree: Any, values: Sequence[Value]) -> Any:
    remaining = iter(values)
    return mapped(lambda _, leaf: Tensor(next(remaining)) if isinstance(leaf, Tensor) else leaf, tree)


def _arrays_as_tensors(tree: Any) -> Any:
    return mapped(lambda _, leaf: as_tensor(leaf) if is_tensor(leaf) else leaf, tree)


def _all_as_tensors(tree: Any) -> Any:
    return mapped(lambda _, leaf: as_tensor(leaf), tree)


def _traced(body: Callable[[Any], Any], arguments: Any) -> _Traced:
    """Makes a function whose parameters are the tensors in the nest `arguments`."""
    with entered(current_scope().child()) as scope:
        parameters = [scope.parameter(value.dtype, value.shape) for value in _values(arguments)]
        result = _arrays_as_tensors(body(_with_values(arguments, parameters)))
        if not _values(result):
            raise TraceError(f"the function must return a tensor, not {result!r:.60}")
        return _Traced(scope.finish(_values(result)), result, list(scope.captured))


def _signature_part(leaf: Any) -> Hashable:
    if isinstance(leaf, Tensor):
        return Tensor, leaf.dtype, leaf.shape
    # 1, 1.0 and True are equal, and so are 0.0 and -0.0, but each traces differently.
    if isinstance(leaf, SCALARS):
        return type(leaf), repr(leaf)
    if not isinstance(leaf, Hashable):
        raise TraceError(f"an argument that is not a tensor must be hashable, and {leaf!r:.60} is not")
    return type(leaf), leaf


def function(body: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes `body` a unit of compilation. It is traced once for each set of types and of other arguments."""

    @functools.wraps(body)
    def call(*positional: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        known = current_scope().traced
        arguments = _arrays_as_tensors((positional, keywords))
        signature = (call, outline(_signature_part, arguments))
        traced = known.get(signature) or _traced(lambda inner: body(*inner[0], **inner[1]), arguments)
        # By the next call, a variable that the body closes over may name another tensor.
        if not traced.captured:
            known[signature] = traced
        result: Result = _with_values(traced.result, traced.call("call", arguments))
        return result

    return call


def loop(count: int, body: Callable[..., State], state: State, *fixed: Any) -> State:
    """Does `state = body(state, *fixed)` `count` times, and traces `body` once."""
    start = _all_as_tensors(state)
    before = leaves(start)

    def step(inner: Any) -> list[Tensor]:
        after = leaves(body(*inner))
        for path in [*before, *after]:
            if path not in before or path not in after:
                fault = "lacks" if path in before else "adds"
                raise TraceError(
                    f"loop: the body must return a nest like its state, and {fault} {path_text('state', path)}"
                )
        results = {path: as_tensor(after[path]) for path in before}
        for path, new in results.items():
            if (new.dtype, new.shape) != (before[path].dtype, before[path].shape):
                raise TraceError(f"loop: the body turns {path_text('state', path)} from {before[path]} into {new}")
        return list(results.values())

    arguments = (start, *_arrays_as_tensors(fixed))
    end: State = _with_values(start, _traced(step, arguments).call("loop", arguments, count=operator.index(count)))
    return end


def value_and_grad(body: Callable[..., Tensor], argnums: int | Sequence[int] = 0) -> Callable[..., tuple[Tensor, Any]]:
    """A function that returns the real scalar that `body` does, and its gradient, ∂/∂Re + i ∂/∂Im.

    The gradient is a nest like the argument at `argnums`, or a tuple of them where that is a sequence.
    """
    chosen = [argnums] if isinstance(argnums, int) else list(argnums)

    def call(*positional: Any, **keywords: Any) -> tuple[Tensor, Any]:
        for at in chosen:
            if not 0 <= at < len(positional):
                raise TraceError(f"value_and_grad: there is no argument at position {at}")
        converted = [_all_as_tensors(each) if at in chosen else each for at, each in enumerate(positional)]
        arguments = _arrays_as_tensors((converted, keywords))
        owners = [at for at, each in enumerate(arguments[0]) for _ in _values(each)]
        wrt = [position for at in chosen for position, owner in enumerate(owners) if owner == at]
        traced = _traced(lambda inner: body(*inner[0], **inner[1]), arguments)
        value, *parts = traced.call("value_and_grad", arguments, wrt=wrt)
        gradients = _with_values(tuple(converted[at] for at in chosen), parts)
        return Tensor(value), gradients[0] if isinstance(argnums, int) else gradients

    return call
