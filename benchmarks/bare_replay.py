"""The baseline of replay_speed.py: reads the records, and has PyTorch compute what `assay replay` asks of it.

It compares nothing and keeps nothing. It prints how many of the results it computed, and how many raised.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Json = dict[str, Any]
Function = Callable[..., tuple[Any, ...]]

VARIANT = re.compile(
    r"_(unbiased|no_rounding_mode|binary|grad_oriented|hermitian|(decimals|mvlgamma|(special_)?polygamma_n)_.*)$"
)
MODULES = {"nn_functional_": torch.nn.functional, "special_": torch.special}
HERMITIAN = ("cholesky", "cholesky_ex", "eigh", "eigvalsh", "pinv_hermitian")


def tensors_of(entries: Json) -> tuple[Any, ...]:
    def tensor(entry: Json) -> Any:
        is_complex = entry["dtype"].startswith("complex")
        data = [complex(*pair) for pair in entry["data"]] if is_complex else entry["data"]
        return torch.tensor(data, dtype=getattr(torch, entry["dtype"])).reshape(entry["shape"])

    return tuple(tensor(entries[name]) for name in sorted(entries))


def torch_function(record: Json) -> Any:
    name = VARIANT.sub("", record["op"])
    for prefix, module in MODULES.items():
        if name.startswith(prefix):
            return getattr(module, name.removeprefix(prefix))
    if record["provenance"]["source_file"].endswith("linalg.py"):
        return getattr(torch.linalg, name)
    return getattr(torch.Tensor if name in ("double", "cdouble") or name.startswith("__") else torch, name)


def program_of(record: Json) -> Function:
    op, function = record["op"], torch_function(record)
    arguments, keywords = record.get("op_args") or [], dict(record.get("op_kwargs") or {})
    for key in ("dtype", "memory_format"):
        if keywords.get(key):
            keywords[key] = getattr(torch, keywords[key].removeprefix("torch."))
    names = sorted(record["probes"][0]["cotangent"])

    def program(*x: Any) -> tuple[Any, ...]:
        if op in HERMITIAN:
            x = (x[0] + x[0].mH,)
        if op == "lu_solve":
            # The records hold no pivots, and any cost the same.
            x = (x[0], torch.arange(1, x[0].shape[-1] + 1, dtype=torch.int32).expand(x[0].shape[:-1]).clone(), x[1])
        operands = (*arguments, *x) if "polygamma" in op else (*x, *arguments)
        y = function(x) if op == "multi_dot" else function(*operands, **keywords)
        return tuple(observable(name, y) for name in names)

    return program


def observable(name: str, y: Any) -> Any:
    if name in ("u", "vh", "uvh"):
        u, vh = y.U[..., : y.S.shape[-1]], y.Vh[..., : y.S.shape[-1], :]
        return u @ vh if name == "uvh" else (u if name == "u" else vh).abs()
    if name == "vectors":
        return y[1].abs()
    return y if name == "value" else y[{"s": 1, "values": 0}[name] if name in ("s", "values") else int(name[-1])]


def reverse(function: Function, cotangents: tuple[Any, ...], create_graph: bool) -> Function:
    def gradient(*x: Any) -> tuple[Any, ...]:
        pairs = [(y, w) for y, w in zip(function(*x), cotangents, strict=True) if y.requires_grad]
        if not pairs:
            return tuple(map(torch.zeros_like, x))
        outputs, weights = zip(*pairs, strict=True)
        return tuple(torch.autograd.grad(outputs, x, weights, create_graph=create_graph, materialize_grads=True))

    return gradient


def results_of(record: Json) -> list[Callable[[], object]]:
    (probe,) = record["probes"]
    f = program_of(record)
    x, v, w = tensors_of(record["inputs"]), tensors_of(probe["direction"]), tensors_of(probe["cotangent"])
    leaves = [a.detach().requires_grad_() for a in x]
    results = [lambda: f(*x), lambda: torch.func.jvp(f, x, v), lambda: reverse(f, w, False)(*leaves)]
    if "hvp" in probe["pytorch_ref"]:
        results.append(lambda: torch.func.jvp(lambda *a: torch.func.vjp(f, *a)[1](w), x, v))
        results.append(lambda: reverse(reverse(f, w, True), v, False)(*leaves))
    return results


def main() -> None:
    torch.set_num_threads(1)
    counts = {"computed": 0, "raised": 0}
    records = Path(sys.argv[1])
    for file in sorted(records.rglob("*.jsonl")) if records.is_dir() else [records]:
        for line in file.read_text().splitlines():
            record = json.loads(line)
            for result in results_of(record) if record["probes"] else []:
                try:
                    result()
                    counts["computed"] += 1
                except (RuntimeError, TypeError) as error:
                    counts["raised"] += 1
                    print(f"{record['case_id']}: {error}", file=sys.stderr)
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
