"""Reads the kernels of a TritonBench checkout, and pairs each with its problem as the benchmark does."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path

# In a problem's file, it parts the reference from its test.
RULE = "#" * 146
HARMLESS_PACKAGES = {
    *("torch", "triton", "numpy", "math", "numbers", "operator", "typing", "enum", "copy"),
    *("collections", "contextlib", "functools", "itertools", "logging", "warnings", "__future__"),
}
BARRED_BUILTINS = {"open", "exec", "eval", "compile", "__import__"}
BARRED_IN_TORCH = ("distributed", "multiprocessing", "hub", "utils", "load", "save", "from_file", "compile")


@dataclass(frozen=True)
class Candidate:
    model: str
    # The name of both the problem and its function.
    function: str
    code: str
    reference: str
    test: str

    @property
    def name(self) -> str:
        return f"{self.model}/{self.function}"


def _code_in(answer: str) -> str:
    code = answer.split("```python")[-1].split("```")[0] if "```python" in answer else answer
    return code.replace("<|im_end|>", "").replace("<|EOT|>", "")


def candidates_in(checkout: Path, folder: str) -> list[Candidate]:
    problems = json.loads((checkout / "data/TritonBench_T_v1.jsonl").read_text("utf-8"))
    files = {each["description"].replace("\n", ""): each["file"] for each in problems}
    found = []
    for answers in sorted((checkout / "LLM_generated" / folder).glob("*.jsonl")):
        for row in map(json.loads, answers.read_text("utf-8").strip().split("\n")):
            prompt = row.get("instruction") or row["prompt"]
            asked = prompt.split("Functional Description: ")[-1].split("Wrapper Entry Information:")[0]
            (file,) = (file for description, file in files.items() if asked.replace("\n", "") in description)
            path = checkout / "data/TritonBench_T_v1" / file
            reference, _, test = path.read_text("utf-8").rpartition(RULE)
            model = answers.stem.removeprefix("output_")
            found.append(Candidate(model, path.stem, _code_in(row["predict"] or ""), reference, test))
    return found


def _is_barred(path: str) -> bool:
    package, part, *_ = *path.split("."), ""
    return package not in HARMLESS_PACKAGES or (package == "torch" and part in BARRED_IN_TORCH)


def barred_use(code: str) -> str | None:
    """The first name by which the code might reach files, processes or the network. This is no sandbox."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Import(names):
                paths = [each.name for each in names]
            case ast.ImportFrom(module, names):
                paths = [f"{module}.{each.name}" for each in names]
            case ast.Attribute(ast.Name("torch"), part):
                paths = [f"torch.{part}"]
            case ast.Name(name) if name in BARRED_BUILTINS:
                return name
            case _:
                continue
        if barred := next(filter(_is_barred, paths), None):
            return barred
    return None
