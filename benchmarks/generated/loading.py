"""Loads code that was written for a GPU, to run on the CPU."""

import ast
import importlib.util
import sys
import traceback
from pathlib import Path
from typing import Any

KERNEL_MODULE = "generated_kernel"
# What stands for a call of each of these functions of `torch.cuda`.
STAND_INS = {
    "is_available": "True",
    "synchronize": "None",
    "current_device": "'cpu'",
    "device": "__import__('contextlib').nullcontext()",
}


class _ToCpu(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("cpu") if node.value in ("cuda", "cuda:0") else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        # A test for the CPU must fail as it does on a GPU, or a fallback would run in the kernel's place.
        tests_for_cpu = [each for each in node.comparators if isinstance(each, ast.Constant) and each.value == "cpu"]
        self.generic_visit(node)
        for each in tests_for_cpu:
            each.value = "cuda"
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.attr = "is_cpu" if node.attr == "is_cuda" else node.attr
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node.func:
            case ast.Attribute(ast.Attribute(ast.Name("torch"), "cuda"), name) if name in STAND_INS:
                return ast.parse(STAND_INS[name], mode="eval").body
            case ast.Attribute(owner, "cuda"):
                return ast.Call(ast.Attribute(self.visit(owner), "cpu"), [], [])
        return self.generic_visit(node)


def loaded(code: str, module_name: str, given: dict[str, Any] | None = None) -> dict[str, Any]:
    """The code's globals, which start as `given`. Triton reads a kernel's source, so it goes into a file here."""
    path = Path(f"{module_name}.py").resolve()
    path.write_text(ast.unparse(_ToCpu().visit(ast.parse(code))), "utf-8")
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec
    assert spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    vars(module).update({name: each for name, each in (given or {}).items() if not name.startswith("__")})
    spec.loader.exec_module(module)
    return vars(module)


def is_precondition(error: BaseException) -> bool:
    """Whether the kernel's own `assert` or `raise` made the error."""
    origin = traceback.extract_tb(error.__traceback__)[-1]
    return Path(origin.filename).stem == KERNEL_MODULE and (origin.line or "").startswith(("assert ", "raise "))


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]
