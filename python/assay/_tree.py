"""Nests of lists, tuples and dicts. Anything else is a leaf."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

Path = tuple[Hashable, ...]


def _children(tree: Any) -> Iterator[tuple[Hashable, Any]]:
    return iter(tree.items()) if isinstance(tree, dict) else enumerate(tree)


def is_nest(tree: Any) -> bool:
    return isinstance(tree, list | tuple | dict)


def leaves(tree: Any, path: Path = ()) -> dict[Path, Any]:
    if not is_nest(tree):
        return {path: tree}
    return {at: leaf for key, child in _children(tree) for at, leaf in leaves(child, (*path, key)).items()}


def mapped(change: Callable[[Path, Any], Any], tree: Any, path: Path = ()) -> Any:
    """A copy of the nest with each leaf changed, in the order of `leaves`."""
    if not is_nest(tree):
        return change(path, tree)
    children = {key: mapped(change, child, (*path, key)) for key, child in _children(tree)}
    if isinstance(tree, dict):
        return children
    return tree._make(children.values()) if hasattr(tree, "_make") else type(tree)(children.values())


def outline(describe: Callable[[Any], Hashable], tree: Any) -> Hashable:
    """Equal for two nests of one form whose leaves have equal descriptions."""
    if not is_nest(tree):
        return describe(tree)
    return type(tree), tuple((key, outline(describe, child)) for key, child in _children(tree))


def path_text(stem: str, path: Path) -> str:
    return stem + "".join(f"[{key}]" for key in path)
