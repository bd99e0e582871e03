"""The calls that a problem's test makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from .checkout import Candidate
from .loading import KERNEL_MODULE, loaded

Function = Callable[..., Any]


@dataclass(frozen=True)
class Call:
    # The arguments, flattened, and the nest that they came in.
    leaves: list[Any]
    nest: Any

    def tensors(self) -> list[Any]:
        """Fresh copies."""
        return [each.detach().clone() for each in self.leaves if torch.is_tensor(each)]

    def of(self, function: Function) -> Function:
        """The function as one of tensors alone, which returns a flat tuple."""

        def flat(*tensors: Any) -> tuple[Any, ...]:
            given = iter(tensors)
            leaves = [next(given) if torch.is_tensor(each) else each for each in self.leaves]
            positional, keywords = tree_unflatten(leaves, self.nest)
            return tuple(tree_leaves(function(*positional, **keywords)))

        return flat


def kernel_of(candidate: Candidate) -> Function:
    function: Function = loaded(candidate.code, KERNEL_MODULE)[candidate.function]
    return function


def reference_and_calls(candidate: Candidate) -> tuple[Function, list[Call]]:
    """Runs the test on the reference. A call that raises, as some are meant to, is left out."""
    names = loaded(candidate.reference, "problem_reference")
    reference, calls = names[candidate.function], []

    def noting(*positional: Any, **keywords: Any) -> Any:
        leaves, nest = tree_flatten((positional, keywords))
        call = Call([each.detach().clone() if torch.is_tensor(each) else each for each in leaves], nest)
        result = reference(*positional, **keywords)
        calls.append(call)
        return result

    torch.manual_seed(0)
    loaded(candidate.test, "problem_test", names | {candidate.function: noting})
    return reference, calls


def are_same(these: Sequence[Any], those: Sequence[Any]) -> bool:
    return all(torch.allclose(a, b, rtol=0, atol=0, equal_nan=True) for a, b in zip(these, those, strict=True))
