"""Checks 30 of the hunts' findings, drawn at random. Run it with `./dev run python record/confirm_findings.py`.

A finding holds if mpmath gives the same truth, and another library or a stable formula in the same dtype is `ok`.
"""

import json
import os
import random
import subprocess
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
from in_mpmath import true_tensors
from stable_formulas import stable_element

LIBRARIES = ("torch", "jax", "tenferro")
SAMPLE = 30


def drawn_findings() -> list[dict[str, Any]]:
    findings = []
    for path in sorted(Path(__file__).parent.glob("runs/*/run.json")):
        run = json.loads(path.read_text())
        if run["command"][1] == "fuzz":
            findings += [{**each, "case": path.parent / each["case"]} for each in run["findings"]]
    return random.Random(0).sample(findings, SAMPLE)


def assay(*arguments: object) -> Any:
    command = [os.path.join(os.environ["ASSAY_BUILD"], "assay"), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["results"]


def number(text: Any) -> Any:
    return mpmath.mpc(*text) if isinstance(text, list) else mpmath.mpf(text)


def has_same_truth(finding: dict[str, Any], truth: dict[str, Any]) -> bool:
    """To 12 digits of the largest element of any tensor, or else far below the least normal number."""
    ours = assay("eval", finding["case"])[0]["values"]
    scale = max(abs(x) for tensor in truth.values() for x in tensor.flat)
    pairs = (pair for name in ours for pair in zip(map(number, ours[name]["data"]), truth[name].flat, strict=True))
    return all(abs(mine - theirs) <= 1e-12 * scale + mpmath.mpf("1e-310") for mine, theirs in pairs)


def witness(finding: dict[str, Any], case: dict[str, Any], results: list[Any], truth: dict[str, Any]) -> str | None:
    for result in results:
        if result["grade"] == "ok" and result["subject"] != finding["subject"]:
            return str(result["subject"])
    if "evidence" not in finding:
        return None
    name, _, place = finding["evidence"]["element"].partition("[")
    index = tuple(json.loads("[" + place)) if place else ()
    with np.errstate(all="ignore"):
        got = stable_element(finding["op"], finding["check"], case, name, index)
    is_near = got is not None and abs(complex(got) - truth[name][index]) <= number(finding["evidence"]["allowed"])
    return "a stable formula" if is_near else None


def main() -> None:
    held = 0
    for finding in drawn_findings():
        case = json.loads(finding["case"].read_text())
        results = assay("check", finding["case"], "--on", ",".join(LIBRARIES))
        results = [each for each in results if each["mode"] == finding["mode"]]
        (today,) = (each["grade"] for each in results if each["subject"] == finding["subject"])
        truth = true_tensors(case)
        is_true, passer = has_same_truth(finding, truth), witness(finding, case, results, truth)
        holds = is_true and passer is not None and today in ("wrong", "nonfinite", "crashed")
        held += holds
        print(
            f"{'holds' if holds else 'FAILS'}  {finding['subject']} {finding['case'].stem}: now {today};",
            f"mpmath {'agrees' if is_true else 'differs'}; passed by {passer or 'nothing'}",
            flush=True,
        )
    print(f"{held} of {SAMPLE} hold")


if __name__ == "__main__":
    main()
