"""Sorts the arguments of a call into an op's operands and attributes, with no knowledge of particular ops."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._core import Op, TraceError
from ._data import SCALARS, dtype_name, number_json


def _attribute_json(place: str, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return number_json(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, type | np.dtype):
        return dtype_name(value)
    if isinstance(value, Iterable) and not isinstance(value, Mapping) and not hasattr(value, "dtype"):
        return [_attribute_json(place, item) for item in value]
    hint = "; operands are passed by position" if hasattr(value, "dtype") else ""
    raise TraceError(f"{place} cannot be {value!r:.60}{hint}")


def sort_arguments(
    op: Op, arguments: Sequence[Any], keywords: dict[str, Any], is_tensor: Callable[[Any], bool]
) -> tuple[list[Any], dict[str, Any]]:
    """Tensors are operands, and so are the first numbers while operands are lacking. The rest are attributes."""
    missing = op.fewest_operands - sum(map(is_tensor, arguments))
    operands, values = [], []
    for argument in arguments:
        if is_tensor(argument):
            operands.append(argument)
        elif op.takes_any_number and missing > 0 and isinstance(argument, list | tuple):
            operands += argument
            missing = 0
        elif missing > 0 and isinstance(argument, SCALARS):
            operands.append(argument)
            missing -= 1
        else:
            values.append(argument)

    if op.has_one_list_attribute and len(values) > 1:
        values = [values]
    if len(values) > len(op.attributes):
        attributes = f"its attributes are {', '.join(op.attributes)}" if op.attributes else "it has no attributes"
        raise TraceError(f"{op.name}: unexpected argument {values[len(op.attributes)]!r:.60}; {attributes}")
    given = dict(zip(op.attributes, values, strict=False))
    for name in given.keys() & keywords.keys():
        raise TraceError(f"{op.name}: attribute '{name}' is given twice")
    return operands, given | keywords


def attributes_json(op: Op, attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _attribute_json(f"{op.name}: attribute '{name}'", value) for name, value in attributes.items()}
