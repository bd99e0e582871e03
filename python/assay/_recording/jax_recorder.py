"""Records JAX code as a trace of its own, which unlike `make_jaxpr` lets the function read values."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax._src import core

from .._tensor import Tensor
from .._tree import mapped
from . import steps
from .jax_steps import BY_NAME, PRIMITIVES
from .libraries import HostTensor, numbers_of, runtime_of, unrecorded
from .session import Session


def _reading(convert: Callable[[Any], Any]) -> Callable[["_Tracer"], Any]:
    return lambda self: convert(self.tensor.elements())


class _Tracer(core.Tracer):  # type: ignore[misc]
    __slots__ = ("tensor",)

    def __init__(self, trace: "_Trace", tensor: Tensor, is_weak: bool = False) -> None:
        super().__init__(trace, core.ShapedArray(tensor.shape, jax.numpy.dtype(tensor.dtype), weak_type=is_weak))
        self.tensor = tensor

    def __getitem__(self, key: Any) -> Any:
        """A mask's values give the result its shape."""
        items = mapped(
            lambda _, each: each.tensor.elements() if isinstance(each, _Tracer) and each.dtype == bool else each, key
        )
        return self.aval._getitem(self, items)

    __bool__, __int__, __index__ = _reading(bool), _reading(int), _reading(operator.index)
    __float__, __complex__ = _reading(float), _reading(complex)
    item, tolist = _reading(np.ndarray.item), _reading(np.ndarray.tolist)


def _read(item: Any) -> Tensor:
    if isinstance(item, _Tracer):
        return item.tensor
    host = unrecorded(lambda: runtime_of("jax").to_host(item))
    dtype = core.typeof(item).dtype.name
    return steps.stored(numbers_of(host), dtype)


def _evaluated(jaxpr: Any, *operands: Any) -> list[Any]:
    return list(core.eval_jaxpr(jaxpr.jaxpr, jaxpr.consts, *operands))


def _scan(
    *operands: Any, jaxpr: Any, length: int, reverse: bool, num_consts: int, num_carry: int, **_: Any
) -> list[Any]:
    fixed, carried, rows = (
        operands[:num_consts],
        operands[num_consts : num_consts + num_carry],
        operands[num_consts + num_carry :],
    )
    made = {}
    for turn in reversed(range(length)) if reverse else range(length):
        results = _evaluated(
            jaxpr, *fixed, *carried, *(jax.lax.index_in_dim(each, turn, keepdims=False) for each in rows)
        )
        carried, made[turn] = tuple(results[:num_carry]), results[num_carry:]
    return [*carried, *map(jax.numpy.stack, zip(*(made[turn] for turn in range(length)), strict=True))]


def _while(*operands: Any, cond_jaxpr: Any, body_jaxpr: Any, cond_nconsts: int, body_nconsts: int) -> list[Any]:
    carried = list(operands[cond_nconsts + body_nconsts :])
    while _evaluated(cond_jaxpr, *operands[:cond_nconsts], *carried)[0]:
        carried = _evaluated(body_jaxpr, *operands[cond_nconsts : cond_nconsts + body_nconsts], *carried)
    return carried


# Calls are inlined, and loops unrolled.
CONTROL: dict[str, Callable[..., Sequence[Any]]] = {
    "jit": lambda *operands, jaxpr, **_: _evaluated(jaxpr, *operands),
    "remat2": lambda *operands, jaxpr, **_: core.eval_jaxpr(jaxpr, (), *operands),
    "cond": lambda index, *operands, branches, **_: _evaluated(
        branches[min(max(int(index), 0), len(branches) - 1)], *operands
    ),
    "scan": _scan,
    "while": _while,
}


class _Trace(core.Trace):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def stage_value(self, value: Any) -> Any:
        return value if isinstance(value, _Tracer) else core.eval_trace.stage_value(value)

    def process_primitive(self, primitive: Any, operands: Sequence[Any], params: dict[str, Any], /) -> Any:
        if not any(isinstance(each, _Tracer) for each in operands):
            with core.set_current_trace(core.eval_trace):
                return core.eval_trace.process_primitive(primitive, operands, params)
        form = self._whole_function(params["jaxpr"]) if primitive.name == "jit" else PRIMITIVES.get(primitive.name)
        results = form(self._session, *map(_read, operands), **params) if form else NotImplemented
        if results is NotImplemented and primitive.name in CONTROL:
            with core.set_current_trace(self):
                return CONTROL[primitive.name](*operands, **params)
        if results is NotImplemented:
            results = self._without_steps(primitive, operands, params)
        types = primitive.abstract_eval(*map(core.typeof, operands), **params)[0]
        pairs = zip(
            results if isinstance(results, list | tuple) else [results],
            types if primitive.multiple_results else [types],
            strict=True,
        )
        tracers = [
            _Tracer(self, steps.broadcast(steps.cast(each, due.dtype.name), due.shape), due.weak_type)
            for each, due in pairs
        ]
        return tracers if primitive.multiple_results else tracers[0]

    def _whole_function(self, jaxpr: Any) -> Callable[..., Any] | None:
        """The steps for one of JAX's own functions that the table has whole."""
        source = jaxpr.jaxpr.debug_info
        is_jaxs = "/jax/_src/" in (source.func_filename or "")
        form = BY_NAME.get(source.func_name) if is_jaxs and len(jaxpr.out_avals) == 1 else None
        return form and (lambda session, *operands, **_: form(*operands))

    def _without_steps(self, primitive: Any, operands: Sequence[Any], params: dict[str, Any]) -> Any:
        """Goes on with the real results, so that all that is lacking shows at once."""
        self._session.lack(primitive.name)
        hosts: list[HostTensor | None] = [
            self._session.host_of(each.tensor.value) if isinstance(each, _Tracer) else None for each in operands
        ]
        with core.set_current_trace(core.eval_trace):
            given = (
                runtime_of("jax").from_host(host) if host else each for host, each in zip(hosts, operands, strict=True)
            )
            return mapped(lambda _, each: _read(each), primitive.bind(*given, **params))

    def _inlined(self, function: Any, operands: Sequence[Any]) -> Any:
        with core.set_current_trace(self):
            return function.call_wrapped(*operands)

    def process_call(self, primitive: Any, function: Any, operands: Sequence[Any], params: Any, /) -> Any:
        return self._inlined(function, operands)

    def process_custom_jvp_call(
        self, primitive: Any, function: Any, rule: Any, operands: Sequence[Any], /, **_: Any
    ) -> Any:
        return self._inlined(function, operands)

    def process_custom_vjp_call(
        self, primitive: Any, function: Any, forward: Any, backward: Any, operands: Sequence[Any], /, **_: Any
    ) -> Any:
        return self._inlined(function, operands)


def run(session: Session, function: Callable[..., Any]) -> tuple[Any, list[Tensor]]:
    trace = _Trace(session)
    with runtime_of("jax").as_at_home(each.dtype for each in session.inputs):
        with core.set_current_trace(trace):
            result = function(*(_Tracer(trace, each) for each in session.tensors))
        return mapped(lambda _, each: _read(each) if isinstance(each, jax.Array) else each, result), session.tensors
