"""Source for PyTorch's tensors, derivatives and compilation."""

from typing import ClassVar

from .dialect import Context, Derivative, Dialect, nested
from .program import Value, joined, literal, tuple_of
from .torch_ops import CUDA_OPS, OPS

FORWARD = """\
def forward(function, tangents):
    return lambda *x: torch.func.jvp(function, x, tangents)[1]"""

REVERSE = """\
def reverse(function, cotangents):
    return lambda *x: torch.func.vjp(function, *x)[1](cotangents)"""

# Several backward formulas change when a graph is being recorded, so the outermost pass records none.
AUTOGRAD = """\
def reverse(function, cotangents, create_graph=True):
    def gradient(*x):
        pairs = [(y, w) for y, w in zip(function(*x), cotangents) if y.requires_grad]
        if not pairs:
            return tuple(torch.zeros_like(a) for a in x)
        outputs, weights = zip(*pairs)
        return torch.autograd.grad(outputs, x, weights, create_graph=create_graph, materialize_grads=True)

    return gradient"""

# By default cuBLAS may add up partial sums in 16 bits, and the grading allows only for sums in float32.
REDUCED_PRECISION = ("allow_fp16_reduced_precision_reduction", "allow_bf16_reduced_precision_reduction")


class TorchDialect(Dialect):
    name = "torch"
    imports = "import torch\nimport torch.nn.functional as F"
    ops = OPS
    modes = ("eager", "compiled", "plain")
    compile_decorator = "@torch.compile(fullgraph=True, dynamic=False)"
    plain_statement = "with torch.inference_mode():"
    forced = "y.contiguous().resolve_conj().resolve_neg()"
    # PyTorch has no negative strides.
    views: ClassVar = {
        "transposed": "x.permute(tuple(range(x.ndim))[::-1]).contiguous().permute(tuple(range(x.ndim))[::-1])",
        "strided": "torch.stack([x, torch.ones_like(x)], -1)[..., 0]",
        "offset": "torch.cat([x.new_ones(1), x.reshape(-1)])[1:].view(x.shape)",
        "expanded": "x[tuple(slice(1 if a in {axes} else None) for a in range(x.ndim))].clone().expand(x.shape)",
    }
    number_operands: ClassVar = {
        **dict.fromkeys(("add", "sub", "mul", "div", "pow", "float_power", "remainder", "xlogy", "xlog1py"), (0, 1)),
        **dict.fromkeys(("rsub", "fmod", "copysign", "clamp_min", "clamp_max"), (1,)),
        **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), (1,)),
        "where": (1, 2),
    }

    def tensor(self, value: Value, elements: str) -> str:
        return f"torch.tensor({elements}, dtype=torch.{value.dtype}).reshape({literal(value.shape)})"

    def viewed_cotangent(self, value: Value, layout: str) -> list[str]:
        hook = f"lambda x: None if x is None else {self.views[layout]}"
        return [f"if {value}.requires_grad:", f"    {value}.register_hook({hook})"]

    def thread_setting(self, threads: int) -> str:
        return f"torch.set_num_threads({threads:d})"

    def value_and_grad(self, function: str, parameters: list[Value], wrt: list[int], context: Context) -> list[str]:
        arguments = joined(parameters)
        if context.compiled or context.differentiated:
            # Only torch.func can be compiled whole, and nests in every other transform.
            transformed = f"torch.func.grad_and_value(lambda *x: {function}(*x)[0], {literal(tuple(wrt))})"
            return [f"gradients, value = {transformed}({arguments})", "return (value, *gradients)"]
        leaves = [parameters[at] for at in wrt]
        return [
            *(f"{leaf} = {leaf}.detach().requires_grad_()" for leaf in leaves),
            f"(value,) = {function}({arguments})",
            "if not value.requires_grad:",
            f"    return (value, *map(torch.zeros_like, {tuple_of(leaves)}))",
            f"return (value.detach(), *torch.autograd.grad(value, {tuple_of(leaves)}, materialize_grads=True))",
        ]

    def derivative(self, nesting: str, mode: str) -> Derivative:
        # torch.autograd cannot differentiate a compiled backward pass.
        if "f" in nesting or (mode == "compiled" and nesting != "r"):
            helpers = [helper for letter, helper in (("f", FORWARD), ("r", REVERSE)) if letter in nesting]
            return Derivative(helpers, [f"return {nested(nesting)}(*x)"])
        outermost = nested(nesting).removesuffix(")") + ", create_graph=False)"
        body = [f"return {outermost}(*(a.detach().requires_grad_() for a in x))"]
        return Derivative([AUTOGRAD], body, compile_function_only=True)


class CudaTorchDialect(TorchDialect):
    ops = CUDA_OPS
    synchronisation = "torch.cuda.synchronize()"

    def __init__(self, tf32: bool) -> None:
        self.imports += f"\n\ntorch.set_float32_matmul_precision({literal('high' if tf32 else 'highest')})"
        self.imports += "".join(f"\ntorch.backends.cuda.matmul.{name} = False" for name in REDUCED_PRECISION)

    def tensor(self, value: Value, elements: str) -> str:
        return f"{super().tensor(value, elements)}.cuda()"
