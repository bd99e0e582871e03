"""Of the model-written kernels in a TritonBench checkout that pass allclose, counts those that assay finds wrong.

Run it in a Python that has torch, triton and assay. It runs the checkout's code, on the CPU.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from generated import interpreting
from generated.checkout import Candidate, candidates_in
from generated.confirming import CONFIRMED, confirmed
from generated.forking import DIED, TIMED_OUT, Cache, Json, forked
from generated.hunting import HUNTED, KINDS, REFUSED, hunted, kind_of, needs_view
from generated.screening import OUTCOMES, PASSES, screened

SECONDS_FOR_A_TEST, SECONDS_FOR_A_HUNT = 5, 30
ON_COMPACT, ON_VIEWS_ONLY, NOTHING_FOUND = "fails on compact tensors", "fails on views only", "nothing is found"
VERDICTS = (ON_COMPACT, ON_VIEWS_ONLY, NOTHING_FOUND, DIED, TIMED_OUT, REFUSED)


@dataclass(frozen=True)
class Studied:
    candidate: Candidate
    compact: Json
    views: Json

    def gravest(self, on_views: bool) -> Json | None:
        """Either hunt may find a fault that needs no view, since a shrunk case keeps a view only if it must."""
        findings = [
            each | {"call": hunt["call"]}
            for hunt in (self.compact, self.views)
            for each in hunt.get("findings", ())
            if needs_view(each) == on_views
        ]
        return min(findings, key=lambda each: KINDS.index(kind_of(each)), default=None)

    @property
    def finding(self) -> Json | None:
        return self.gravest(on_views=False) or self.gravest(on_views=True)

    @property
    def verdict(self) -> str:
        if self.gravest(on_views=False):
            return ON_COMPACT
        if self.compact["outcome"] != HUNTED:
            return str(self.compact["outcome"])
        if self.gravest(on_views=True):
            return ON_VIEWS_ONLY
        # A kernel that declines every view leaves that hunt nothing to decide.
        return NOTHING_FOUND if self.views["outcome"] in (HUNTED, REFUSED) else str(self.views["outcome"])


def studied(candidate: Candidate, calls: list[int], cases: int, view_cases: int, cache: Cache) -> Studied:
    def hunt(layouts: str, count: int) -> Json:
        step = partial(hunted, candidate, calls, layouts, count)
        return cache.result(candidate.name, f"{layouts} {count}", step, SECONDS_FOR_A_HUNT)

    result = Studied(candidate, hunt("compact", cases), hunt("transposed,strided,offset", view_cases))
    print(f"{candidate.name}: {result.verdict}{f'; {kind_of(result.finding)}' if result.finding else ''}", flush=True)
    return result


def print_counts(title: str, labels: Iterable[str], *columns: Counter[str]) -> None:
    print(f"\n{title}")
    for label in labels:
        print(f"  {label:<50}", *(f"{column[label]:>5}" for column in columns))


def print_kinds(results: list[Studied]) -> None:
    columns = [
        [each.gravest(on_views=False) for each in results],
        [each.finding for each in results if each.verdict == ON_VIEWS_ONLY],
        [each.gravest(on_views=True) for each in results if each.verdict == ON_COMPACT],
    ]
    counts = (Counter(map(kind_of, filter(None, column))) for column in columns)
    print_counts("The gravest kind: on compact tensors, on views only, on views as well", KINDS, *counts)
    declining = sum(any(hunt.get("has_precondition") for hunt in (each.compact, each.views)) for each in results)
    print(f"{declining} decline some inputs by an assert or a raise of their own, which is no failure")


def confirm(results: list[Studied], count: int, seed: int) -> None:
    failures = [(each.candidate, each.finding) for each in results if each.finding]
    drawn = random.Random(seed).sample(failures, min(count, len(failures)))
    held = 0
    print()
    for candidate, finding in drawn:
        step = partial(confirmed, candidate, finding["call"], finding["inputs"])
        result = forked(step, SECONDS_FOR_A_HUNT)
        held += result["outcome"] == CONFIRMED
        kind = kind_of(finding) + ", in a view" * needs_view(finding)
        print(f"{candidate.name} ({kind}): {result['outcome']}; {result.get('why', '')}", flush=True)
    print(f"{held} of {len(drawn)} are confirmed without assay")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--set", default="Bench_T_general_purpose", help="a folder of LLM_generated, for TritonBench-T")
    parser.add_argument("--only", default="", help="a regular expression for MODEL/FUNCTION")
    parser.add_argument("--cases", type=int, default=30, help="in the hunt on compact tensors")
    parser.add_argument("--view-cases", type=int, default=12, help="in the hunt on views")
    parser.add_argument("--hunt", type=int, help="how many of the passing kernels to draw for it; by default all")
    parser.add_argument("--confirm", type=int, default=0, help="how many failures to confirm without assay")
    parser.add_argument("--seed", type=int, default=0, help="of both draws")
    parser.add_argument("--cache", type=Path, help="a file of results, from which an interrupted run goes on")
    arguments = parser.parse_args()
    if not (arguments.checkout / "data/TritonBench_T_v1.jsonl").is_file():
        parser.error(f"{arguments.checkout} is no checkout of TritonBench")
    everything = candidates_in(arguments.checkout, arguments.set)
    candidates = [each for each in everything if re.search(arguments.only, each.name)]
    if not candidates:
        parser.error(f"no kernel matches in {arguments.checkout}")
    interpreting.prepare()
    cache = Cache(arguments.cache)
    screens = [cache.result(each.name, "screen", partial(screened, each), SECONDS_FOR_A_TEST) for each in candidates]
    passing = [pair for pair in zip(candidates, screens, strict=True) if pair[1]["outcome"] == PASSES]
    random.Random(arguments.seed).shuffle(passing)
    results = [
        studied(candidate, screen["calls"], arguments.cases, arguments.view_cases, cache)
        for candidate, screen in passing[: arguments.hunt]
    ]
    print_counts(f"Of {len(candidates)} kernels", OUTCOMES, Counter(each["outcome"] for each in screens))
    print_counts(f"Of {len(results)} that pass", VERDICTS, Counter(each.verdict for each in results))
    print_kinds(results)
    if arguments.confirm:
        confirm(results, arguments.confirm, arguments.seed)


if __name__ == "__main__":
    main()
