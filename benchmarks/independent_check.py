"""Draws findings from hunts on the three libraries, and checks each without assay's reference or judge.

A wrong result holds if its reproducer's answer is further from mpmath's than rounding explains. A crash holds if its
reproducer fails in the same way, on an input for which mpmath has an answer. Whether the library documents the
failure is not checked.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from independent.finding import opinion_on_finding
from independent.numbers import UncheckedError
from independent.reproducers import Reproducers

HOLDS, FAILS, UNCHECKED = "holds", "does not hold", "could not be checked"
SECONDS_FOR_MPMATH = 300


def hunt(library: str, arguments: argparse.Namespace) -> Path:
    command = [arguments.assay, "fuzz", "--on", library, "--json"]
    command += ["--seconds", str(arguments.seconds), "--seed", str(arguments.seed), "--record", str(arguments.record)]
    command += ["--op", arguments.op] if arguments.op else []
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    output = json.loads(done.stdout or "{}")
    if "run" not in output:
        sys.exit(f"the hunt on {library} ended with status {done.returncode}")
    print(f"{library}: {len(output['findings'])} findings in {output['cases']} cases, in {output['run']}", flush=True)
    return Path(output["run"])


def findings_of(folder: Path) -> list[dict[str, Any]]:
    """A failure is a finding once it has recurred in a fresh process."""
    run = json.loads((folder / "run.json").read_text())
    subjects = {each["label"]: each for each in run["subjects"]}
    return [
        {
            **each,
            "case": folder / each["case"],
            "reproducer": each["reproducer"] and folder / each["reproducer"],
            "identity": subjects[each["subject"]],
        }
        for each in run.get("findings", [])
        if each["confirmed"]
    ]


def give_up(*_: object) -> None:
    raise UncheckedError(f"mpmath needs more than {SECONDS_FOR_MPMATH} s")


def checked(finding: dict[str, Any], reproducers: Reproducers | None) -> tuple[str, str]:
    try:
        outcome = None
        if reproducers and finding["reproducer"]:
            identity = finding["identity"]
            outcome = reproducers.outcome(finding["reproducer"], identity["library"], identity["version"])
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(SECONDS_FOR_MPMATH)
        opinion = opinion_on_finding(finding, json.loads(finding["case"].read_text()), outcome)
    except UncheckedError as error:
        return UNCHECKED, str(error)
    # mpmath has no one error for what it cannot evaluate, and one finding must not end the count.
    except Exception as error:
        return UNCHECKED, f"{type(error).__name__}: {error}"
    finally:
        signal.alarm(0)
    if reproducers and not outcome and opinion.holds:
        return UNCHECKED, f"it has no reproducer, but the stored answer is wrong: {opinion.why}"
    return HOLDS if opinion.holds else FAILS, opinion.why


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="folders of hunts to draw from, in place of fresh ones")
    parser.add_argument("--on", default="torch,jax,tenferro", help="the libraries of the fresh hunts")
    parser.add_argument("--op", help="their ops; by default the whole table")
    parser.add_argument("--seconds", type=float, default=300, help="of each fresh hunt")
    parser.add_argument("--record", type=Path, default=Path("assay-record"), help="where fresh hunts are kept")
    parser.add_argument("--assay", default=Path(os.environ["ASSAY_BUILD"], "assay"), help="the binary that hunts")
    parser.add_argument("--findings", type=int, default=100, help="how many to draw")
    parser.add_argument("--seed", type=int, default=0, help="of the hunts and of the draw")
    parser.add_argument("--stored", action="store_true", help="go by the stored answers, and run no library")
    arguments = parser.parse_args()
    for folder in arguments.runs:
        if not (folder / "run.json").is_file():
            parser.error(f"{folder} is not the folder of a run")
    if arguments.findings < 1:
        parser.error("--findings must be positive")

    with ThreadPoolExecutor(2) as pool:
        runs = arguments.runs or list(pool.map(lambda library: hunt(library, arguments), arguments.on.split(",")))
    everything = [finding for folder in runs for finding in findings_of(folder)]
    if not everything:
        sys.exit("there is no finding to check")
    drawn = random.Random(arguments.seed).sample(everything, min(arguments.findings, len(everything)))
    print(f"{len(drawn)} of {len(everything)} findings drawn")
    reproducers = None if arguments.stored else Reproducers(each["reproducer"] for each in drawn if each["reproducer"])
    counts: Counter[str] = Counter()
    for finding in drawn:
        result, why = checked(finding, reproducers)
        counts[result] += 1
        print(f"{result}: {finding['subject']} {finding['grade']} {finding['case']}\n    {why[:300]}", flush=True)
    print(f"{counts[FAILS]} do not hold, and {counts[UNCHECKED]} could not be checked")
    print(f"{counts[HOLDS]} of {len(drawn)} hold")
    return 0 if counts[HOLDS] == len(drawn) else 1


if __name__ == "__main__":
    sys.exit(main())
