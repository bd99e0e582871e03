"""einsum takes the paths, trees and optimisers of the real opt_einsum and cotengra."""

import importlib
import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from subject_helpers import ROOT
from tracer_helpers import evaluate

import assay as tracer
from passes import dev_cache

# conda-forge's cotengra can come with an autoray that is too old for it, so these are PyPI's.
PACKAGES = ["opt_einsum==3.4.0", "cotengra==0.8.3", "autoray==0.11.0"]
EQUATION = "ab,bc,cd,de,ef->af"
SHAPES = [(9, 7), (7, 8), (8, 2), (2, 6), (6, 9)]


@pytest.fixture(scope="module")
def installed():
    folder = dev_cache() / "-".join(PACKAGES).replace("==", "-")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            target = Path(scratch, "packages")
            subprocess.run(
                [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", target, *PACKAGES], check=True
            )
            try:
                target.rename(folder)
            except OSError:
                assert folder.exists()  # Another test process got there first.
    return folder


@pytest.fixture
def opt_einsum(installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    return importlib.import_module("opt_einsum")


@pytest.fixture
def cotengra(installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    return importlib.import_module("cotengra")


def path_in(case):
    (step,) = case["ops"]
    return [tuple(pair) for pair in step["attrs"]["path"]]


def traced(path, equation=EQUATION, shapes=SHAPES, **labels):
    arguments = [] if labels else [equation]
    operands = [tracer.normal(shape) for shape in shapes]
    return path_in(tracer.trace(lambda each: tracer.einsum(*arguments, each, path=path, **labels), operands).json)


def test_each_form_of_opt_einsums_answer_gives_its_order(opt_einsum):
    both = path, info = opt_einsum.contract_path(EQUATION, *SHAPES, shapes=True, optimize="optimal")
    assert path != traced(None)
    for form in (path, info, both, np.array(path), ["einsum_path", *path], "optimal"):
        assert traced(form) == path


def test_an_optimiser_of_opt_einsum_searches_anew_for_each_einsum(opt_einsum):
    optimiser = opt_einsum.DynamicProgramming()
    for shapes in (SHAPES, [shape[::-1] for shape in reversed(SHAPES)]):
        assert (
            traced(optimiser, shapes=shapes)
            == opt_einsum.contract_path(EQUATION, *shapes, shapes=True, optimize="dp")[0]
        )


def test_cotengras_tree_and_optimiser_give_its_order(cotengra):
    tree = cotengra.einsum_tree(EQUATION, *SHAPES, optimize="optimal")
    path = list(tree.get_path())
    assert path != traced(None)
    for form in (tree, tree.get_path(), tree.remove_ind(tree.inputs[0][1]), cotengra.OptimalOptimizer()):
        assert traced(form) == path


def test_an_optimiser_that_keeps_its_last_path_is_asked_to_search(opt_einsum, cotengra):
    greedy = opt_einsum.RandomGreedy(max_repeats=2)
    assert traced(greedy) == greedy.path
    hyper = cotengra.HyperOptimizer(methods=["greedy"], max_repeats=2, optlib="random", parallel=False)
    assert traced(hyper) == list(hyper.path)


def test_a_name_goes_to_cotengra_where_opt_einsum_is_absent(cotengra, monkeypatch):
    path = list(cotengra.einsum_tree(EQUATION, *SHAPES, optimize="optimal").get_path())
    monkeypatch.setitem(sys.modules, "opt_einsum", None)
    assert traced("optimal") == path


def test_a_search_reads_integer_labels_and_ellipses(opt_einsum):
    path = traced("optimal")
    assert traced("optimal", inputs=[[100 * k, 100 * k + 100] for k in range(5)], output=[0, 500]) == path
    assert traced("optimal", "...b, bc, cd, de, ef -> ...f") == path


def test_steps_of_one_operand_or_many_become_pairs(assay, opt_einsum):
    equation, shapes = "abx,bc,cd,day->", [(3, 4, 5), (4, 5), (5, 6), (6, 3, 2)]
    arrays = [np.random.default_rng(0).normal(size=shape) for shape in shapes]
    for options, length in [({"optimize": "dp"}, 1), ({"optimize": "greedy", "memory_limit": 1}, 4)]:
        path = opt_einsum.contract_path(equation, *arrays, **options)[0]
        assert length in map(len, path)
        case = tracer.trace(lambda each, path=path: tracer.einsum(equation, each, path=path), arrays).json
        assert evaluate(assay, case)["out"] == pytest.approx(np.einsum(equation, *arrays))


@pytest.mark.parametrize(
    ("path", "pairs"),
    [
        # The first step moves ab to the end, so the next joins bc and cd, and the third ef and ab.
        ([(0,), (0, 1), (1, 2), (0, 1, 2)], [(1, 2), (2, 0), (0, 1), (1, 0)]),
        ([(4, 2, 3), (0, 1), (0, 1), (0,)], [(4, 2), (3, 2), (0, 1), (0, 1)]),
    ],
)
def test_pairing_keeps_the_order_of_the_steps(path, pairs):
    assert traced(path) == pairs


def test_a_lone_operand_has_no_pair(opt_einsum):
    assert traced("greedy", "ii->", [(3, 3)]) == []


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ([(0, 1, 5)], r"\[0, 1, 5\] is not a list of different positions below 5"),
        ([(0, 1, 1)], "is not a list of different positions"),
        ([()], "is not a list of different positions"),
        ([(0, 1, 2)], "it leaves 3 tensors"),
        ([(0, 1)], "5 operands need 4 pairs, not 1"),
        ([0, 1], "each step must be a list of positions"),
        ("gredy", "cannot search with 'gredy': opt_einsum raised KeyError.*; cotengra raised"),
    ],
)
def test_a_bad_path_gets_one_message(opt_einsum, path, message):
    with pytest.raises(tracer.TraceError, match=message):
        traced(path)


def test_a_name_without_either_library_says_what_is_missing(monkeypatch):
    for name in ("opt_einsum", "cotengra"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(tracer.TraceError, match=r"opt_einsum is not installed.*cotengra is not installed"):
        traced("greedy")


def test_the_stored_paths_of_the_suite_are_what_the_libraries_find(opt_einsum, cotengra):
    searches = {
        "opt_einsum": "greedy",
        "cotengra": cotengra.RandomGreedyOptimizer(max_repeats=64, seed=0, parallel=False),
    }
    network = runpy.run_path(ROOT / "workloads" / "_network.py")
    for library, search in searches.items():
        command = [
            sys.executable,
            "-m",
            "assay.trace",
            f"--only=einsum/regular_{library}",
            ROOT / "workloads/einsum.py",
        ]
        (entry,) = json.loads(subprocess.check_output(command))["workloads"]
        found = traced(search, shapes=network["SHAPES"], inputs=network["LABELS"], output=[])
        assert path_in(entry["case"]) == found
