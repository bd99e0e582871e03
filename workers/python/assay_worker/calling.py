"""Calls a user's function or module as the key `call` of a case describes. Reproducers carry this file's text."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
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


def under_own_names(module: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The given parameters by the module's names: the same ones, or else those with the same shapes, in order."""
    own = own_tensors(module)
    matched = {name: given[name] for name in own if name in given}
    spare = [each for name, each in given.items() if name not in own]
    for name in (name for name in own if name not in given):
        at = next((at for at, each in enumerate(spare) if each.shape == own[name].shape), None)
        if at is not None:
            matched[name] = spare.pop(at)
    if strays := [name for name, _ in module.named_parameters() if name not in matched]:
        raise TypeError(f"the reference has no parameter with the name or the shape of {', '.join(strays)}")
    return matched


def flat(result: Any) -> Iterator[Any]:
    if isinstance(result, list | tuple | dict):
        for each in result.values() if isinstance(result, dict) else result:
            yield from flat(each)
    elif result is not None:
        yield result


def nested_result(function: Any, call: dict[str, Any], inputs: Sequence[Any], objects: Sequence[Any]) -> Any:
    arguments = decoded(call["arguments"], inputs, objects) if "arguments" in call else inputs
    parameters = {name: inputs[at] for name, at in call.get("parameters", {}).items()}
    if not parameters:
        return function(*arguments)
    if not is_module(function):
        return function(*arguments, *parameters.values())
    return sys.modules["torch"].func.functional_call(function, under_own_names(function, parameters), tuple(arguments))


def private_copy(tensor: Any) -> Any:
    return tensor.clone() if hasattr(tensor, "clone") else tensor.copy(order="K")


def adapted(function: Any, call: dict[str, Any], objects: Sequence[Any] = ()) -> Callable[..., tuple[Any, ...]]:
    """A function of the case's inputs that returns its outputs, and overwrites nothing of the caller's."""
    overwritten = call.get("overwrites", ())

    def flat_call(*given: Any) -> tuple[Any, ...]:
        inputs = [private_copy(each) if at in overwritten else each for at, each in enumerate(given)]
        outputs = tuple(flat(nested_result(function, call, inputs, objects)))
        for output in outputs if "cotangent" in overwritten else ():
            if getattr(output, "requires_grad", False):
                output.register_hook(private_copy)
        return tuple(inputs[at] for at in call["results"]) if "results" in call else outputs

    return flat_call
