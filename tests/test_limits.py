"""Past each limit of docs/limits.md, the refusal names the limit, and fits in little memory."""

import resource

import pytest
from case_helpers import case, save, step


def drawn(*shape):
    return {"dtype": "float64", "shape": shape, "random": {"distribution": "normal"}}


def negation(**inputs):
    return {**case({}, step("neg", "x", "y"), checks=["value"]), "inputs": inputs}


def with_functions(count, are_nested):
    def function(number):
        body = step("call", "x", "y", function=f"f{number - 1}") if number and are_nested else step("neg", "x", "y")
        return {"inputs": {"x": {"dtype": "float64", "shape": []}}, "ops": [body], "outputs": ["y"]}

    content = case({"x": 2.0}, step("call", "x", "y", function=f"f{count - 1}"), checks=["value"])
    return {**content, "functions": {f"f{number}": function(number) for number in range(count)}}


def refusal(assay, most_bytes=1 << 28):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))

    with assay.start("eval", "case.json", preexec_fn=cap) as process:
        _, errors = process.communicate()
    assert process.returncode == 2, errors
    return errors


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: negation(x=drawn(*[1] * 65)), "rank 65 is above the limit of 64"),
        (lambda: negation(x=drawn(1 << 16, 1 << 16)), "above the limit of 2147483648 elements"),
        (lambda: negation(x=drawn(1 << 14, 1 << 14)), "536870912 elements, above the limit of 268435456"),
        (lambda: negation(x=drawn(), **{f"x{i}": drawn() for i in range(10_000)}), "inputs than the limit of 10000"),
        (lambda: negation(x=drawn((1 << 20) + 1)), "1048577 numbers to print, above the limit of 1048576"),
        (lambda: {"notes": dict.fromkeys(range(20_001))}, "more keys than the limit of 20000"),
        (lambda: with_functions(10_000, False), "more functions than the limit of 10000"),
        (lambda: with_functions(65, True), "nest deeper than the limit of 64"),
    ],
)
def test_case_past_a_limit(assay, make, message):
    save(assay, make())
    assert message in refusal(assay)


def test_too_many_ops(assay):
    save(assay, case({"x0": 2.0}, *(step("neg", f"x{i}", f"x{i + 1}") for i in range(1_000_001)), checks=["value"]))
    assert "more ops than the limit of 1000000" in refusal(assay, 2 << 30)


def test_calls_at_the_limit_are_evaluated(assay):
    save(assay, with_functions(64, True))
    (result,) = assay.json("eval", "case.json")["results"]
    assert float(result["values"]["y"]["data"][0]) == -2


def test_deep_json(assay):
    (assay.folder / "case.json").write_text("[" * 1_000_000)
    assert "nested deeper than the limit of 200" in refusal(assay)


def test_long_json_is_refused_unread(assay):
    with (assay.folder / "case.json").open("wb") as file:
        file.truncate(500_000_001)
    assert "case.json: is longer than the limit of 500 MB" in refusal(assay)
