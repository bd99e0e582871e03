"""Replays and regenerates the families that bring their own programs. See docs/math/assay.md."""

import json
import runpy
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[1]
Record = dict[str, Any]
Tensors = dict[str, Any]


def owns(record: Record) -> bool:
    return bool(record["provenance"]["source_repo"] == "assay")


def _tensor(encoded: Record) -> Any:
    elements = [complex(*each) if isinstance(each, list) else each for each in encoded["data"]]
    return torch.tensor(elements, dtype=getattr(torch, encoded["dtype"])).reshape(encoded["shape"])


def _tensors(encoded: Record) -> Tensors:
    return {name: _tensor(each) for name, each in encoded.items()}


def derivatives(record: Record) -> dict[str, Tensors]:
    """What PyTorch gives for each of the record's references."""
    program = runpy.run_path(str(ROOT / record["provenance"]["source_file"]))["program"]
    case, probe = record["assay"]["case"], record["probes"][0]
    inputs, direction, cotangent = map(_tensors, (record["inputs"], probe["direction"], probe["cotangent"]))
    fixed = {name: _tensor(each) for name, each in case["inputs"].items() if name not in inputs}

    def observed(moving: Tensors) -> Tensors:
        outputs = program(*((fixed | moving)[name] for name in case["inputs"]))
        return {name: each for name, each in zip(case["outputs"], outputs, strict=True) if name in cotangent}

    def gradient(moving: Tensors) -> Any:
        return torch.func.vjp(observed, moving)[1](cotangent)[0]

    found = {"jvp": torch.func.jvp(observed, (inputs,), (direction,))[1], "vjp": gradient(inputs)}
    if "hvp" in probe["pytorch_ref"]:
        found["hvp"] = torch.func.jvp(gradient, (inputs,), (direction,))[1]
    return found


def replay(record: Record) -> None:
    for check, live in derivatives(record).items():
        tolerance = record["comparison"]["second_order" if check == "hvp" else "first_order"]
        for name, stored in _tensors(record["probes"][0]["pytorch_ref"][check]).items():
            if not torch.allclose(stored, live[name], rtol=tolerance["rtol"], atol=tolerance["atol"]):
                raise ValueError(f"PyTorch's {check} of {name} is not the stored one")


def materialize(published: Path, target: Path) -> None:
    """Writes the published families again, with PyTorch's answers in place of the true ones."""
    for path in sorted(published.glob("*/assay_*.jsonl")):
        records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for record in records:
            for check, live in derivatives(record).items():
                for name, stored in record["probes"][0]["pytorch_ref"][check].items():
                    flat = live[name].resolve_conj().flatten()
                    stored["data"] = (torch.view_as_real(flat) if flat.is_complex() else flat).tolist()
        file = target / path.relative_to(published)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
