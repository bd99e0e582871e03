"""Calls a user's function or module as the key `call` of a case describes. Reproducers carry this file's text."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any


def is_module(function: Any) -> bool:
    return "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module)


def decoded(item: Any, inputs: Sequence[Any], objects: Sequence[Any]) -> Any:
    if isinstance(item, list):
        return [decoded(each, inputs, objects) for each in item]
    if not isinstance(item, dict):
        return item
    ((kind, content),) = item.items()
    readers: dict[str, Callable[[], Any]] = {
        "input": lambda: inputs[content],
        "tuple": lambda: tuple(decoded(content, inputs, objects)),
        "dict": lambda: {key: decoded(each, inputs, objects) for key, each in content.items()},
        "float": lambda: float(content),
        "torch_dtype": lambda: getattr(importlib.import_module("torch"), content),
        "numpy_dtype": lambda: importlib.import_module("numpy").dtype(content),
        "object": lambda: objects[content],
    }
    return readers[kind]()


def built(original: Any, class_arguments: Sequence[Any]) -> Any:
    """An object of the class, with its dropout off, since no two runs could agree with it on. Any function as it is."""
    if not inspect.isclass(original):
        return original
    instance = original(*class_arguments)
    for part in instance.modules() if is_module(instance) else ():
        if type(part).__module__ == "torch.nn.modules.dropout":
            part.eval()
    return instance


def own_tensors(module: Any) -> dict[str, Any]:
    return dict(module.named_parameters()) | dict(module.named_buffers())


def table_names(module: Any) -> set[str]:
    """The buffers that are no part of its state, so that each module makes its own."""
    return dict(module.named_buffers()).keys() - module.state_dict().keys() if is_module(module) else set()


def under_own_names(module: Any, given: dict[str, Any], kept: Set[str]) -> dict[str, Any]:
    """The given tensors by the module's names: the same ones, or else those with the same shapes, in order."""
    own, buffers = own_tensors(module), dict(module.named_buffers())
    matched = {name: given[name] for name in own if name in given}
    spare = {name: each for name, each in given.items() if name not in own}
    for name in (name for name in own if name not in given):
        # A buffer of another name, such as an inverse, may hold something else.
        ending = "." + name.rpartition(".")[2] if name in buffers else ""
        fitting = (
            other for other, each in spare.items() if each.shape == own[name].shape and f".{other}".endswith(ending)
        )
        if (other := next(fitting, None)) is not None:
            matched[name] = spare.pop(other)
    for name in kept & matched.keys():
        matched[name] = buffers[name].to(matched[name], copy=True)
    if strays := [name for name, _ in module.named_parameters() if name not in matched]:
        raise TypeError(f"the reference has no parameter with the name or the shape of {', '.join(strays)}")
    return matched


def form_of(result: Any) -> Any:
    """The nest as JSON, with `true` for each tensor."""
    if isinstance(result, dict):
        return {str(key): form_of(each) for key, each in result.items()}
    return list(map(form_of, result)) if isinstance(result, list | tuple) else None if result is None else True


def flat(result: Any, form: Any = True) -> Iterator[Any]:
    """The tensors in the order of the reference's `form`. Those that it has no use for are left out."""
    if form is None or result is None:
        return
    if isinstance(result, dict) and isinstance(form, dict):
        by_name = {str(key): each for key, each in result.items()}
        if by_name.keys() != form.keys():
            raise ValueError(f"the result has the keys {list(by_name)}, and the reference's has {list(form)}")
        result, form = [by_name[name] for name in form], list(form.values())
    if isinstance(result, list | tuple | dict):
        parts = list(result.values() if isinstance(result, dict) else result)
        forms = form if isinstance(form, list) and len(form) == len(parts) else [True] * len(parts)
        for each, own in zip(parts, forms, strict=True):
            yield from flat(each, own)
    else:
        yield result


def nested_result(
    function: Any, call: dict[str, Any], inputs: Sequence[Any], objects: Sequence[Any], kept: Set[str] = frozenset()
) -> Any:
    arguments = decoded(call["arguments"], inputs, objects) if "arguments" in call else inputs
    parameters = {name: inputs[at] for name, at in call.get("parameters", {}).items()}
    if not parameters:
        return function(*arguments)
    if not is_module(function):
        try:
            return function(*arguments, *parameters.values())
        except TypeError as error:
            raise TypeError(f"{error}. After the arguments, it gets the module's {', '.join(parameters)}") from error
    tensors = under_own_names(function, parameters, kept)
    return sys.modules["torch"].func.functional_call(function, tensors, tuple(arguments))


def private_copy(tensor: Any) -> Any:
    if not hasattr(tensor, "copy"):
        return tensor.clone()
    # JAX's `clone` shares the buffer, which a kernel may donate, and its `copy` takes no order.
    return tensor.copy() if hasattr(tensor, "at") else tensor.copy(order="K")


def adapted(function: Any, call: dict[str, Any], objects: Sequence[Any] = ()) -> Callable[..., tuple[Any, ...]]:
    """A function of the case's inputs that returns its outputs, and overwrites nothing of the caller's."""
    overwritten, tables = call.get("overwrites", ()), table_names(function)

    def flat_call(*given: Any) -> tuple[Any, ...]:
        inputs = [private_copy(each) if at in overwritten else each for at, each in enumerate(given)]
        outputs = tuple(flat(nested_result(function, call, inputs, objects, tables), call.get("returns", True)))
        for output in outputs if "cotangent" in overwritten else ():
            if getattr(output, "requires_grad", False):
                output.register_hook(private_copy)
        return (*outputs, *(inputs[at] for at in call.get("results", ())))

    return flat_call
