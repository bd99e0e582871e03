"""`assay faults` and `assay mended`, on the NumPy worker with planted faults and on a user's kernel."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from bench_helpers import write
from record_helpers import check_sine, define, findings, runs_of, workload
from subject_helpers import ROOT

pytestmark = pytest.mark.usefixtures("one_core")
SOFTMAX = """import numpy as np

def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e[..., :{}].sum(-1, keepdims=True)
"""


def faults(assay, *options):
    return assay.json("faults", *options)["faults"]


def hunt(assay, ops, *options, cases=120):
    assay(
        "fuzz",
        "--on=lib",
        "--op",
        ops,
        "--dtype=float32,float64",
        "--checks=value",
        "--cases",
        cases,
        *options,
        status=1,
    )


def done(assay, fault, *options, status):
    program, *arguments = shlex.split(fault["done"])
    assert program == "assay"
    return assay.json(*arguments, *options, status=status)


def test_findings_of_single_and_composed_programs_come_to_one_fault_for_each_cause(assay):
    define(assay, lib="lib 1 sin,large-arctan")
    hunt(assay, "sin,atan", cases=200)
    hunt(assay, "sin,add,mul,neg", "--composed", cases=20)
    sine, arctangent = faults(assay)
    assert sine["title"] == "sin: the value is wrong"
    assert re.fullmatch(
        r"atan: the value is zero for large inputs, from about 1[01]0; right otherwise", arctangent["title"]
    )
    assert sorted(sine["findings"] + arctangent["findings"]) == sorted(each["id"] for each in findings(assay))
    assert arctangent["inside"]["passed"] == arctangent["outside"]["failed"] == 0 < arctangent["outside"]["passed"]


def test_a_fault_that_needs_a_tiny_part_beside_a_large_one_is_not_called_ordinary(assay):
    define(assay, lib="lib 1 lopsided-sin")
    assay("fuzz", "--on=lib", "--op=sin", "--dtype=complex128", "--checks=value", "--cases=400", status=1)
    (fault,) = faults(assay)
    assert (fault["severity"], fault["condition"]["values"]) == ("extreme", "small")
    assert fault["condition"]["level"] == pytest.approx(1e-20, rel=0.1, abs=0)


def test_an_op_that_fails_through_another_shares_its_fault(assay):
    define(assay, lib="lib 1 tail")
    hunt(assay, "sum,mean", cases=300)
    assert {each["op"] for each in findings(assay)} == {"sum", "mean"}
    (fault,) = faults(assay)
    assert (
        fault["title"]
        == "sum: the value is wrong with a last axis of 10 or longer; right otherwise. mean fails through it"
    )


def test_an_id_survives_experiments_and_new_runs_and_experiments_run_once(assay):
    define(assay, lib="lib 1 complex-sin")
    (guessed,) = check_sine(assay, "lib")["faults"]
    (fault,) = faults(assay)
    assert (fault["id"], fault["title"]) == (
        guessed["id"],
        "sin: the value is wrong for complex numbers; right otherwise",
    )
    assay("fuzz", "--on=lib", "--op=sin", "--cases=80", "--seed=7", status=1)
    later = faults(assay)[0]
    assert later["id"] == fault["id"]
    assert set(later["findings"]) > set(fault["findings"])
    runs = runs_of(assay)
    assert faults(assay, fault["id"][:6]) == faults(assay, later["findings"][-1]) == [later]
    assert runs_of(assay) == runs


def test_a_fix_must_hold_on_fresh_inputs(assay):
    define(assay, lib="lib 1 sin", fitted="lib 2 fitted-sin", dropped="lib 3 no-sin", mended="lib 4 none")
    hunt(assay, "sin", cases=20)
    (fault,) = faults(assay)
    done(assay, fault, status=1)
    done(assay, fault, "--on=dropped", status=3)
    assay("repro", fault["findings"][0], "--on=fitted")
    assert "a fresh one does not" in done(assay, fault, "--on=fitted", status=1)["evidence"]
    assert [each["id"] for each in faults(assay)] == [fault["id"]]
    first, second = (done(assay, fault, "--on=mended", status=0) for _ in range(2))
    assert first["fresh"] > 100
    assert first["seed"] != second["seed"]
    assert faults(assay) == []
    assert [each["state"] for each in faults(assay, "--state=fixed")] == ["fixed"]


def test_notes_merge_split_and_waive(assay):
    define(assay, lib="lib 1 sin,exp")
    hunt(assay, "sin,exp", cases=120)
    first, second = faults(assay)

    def note(name, text):
        write(assay, f"assay-record/notes/{name}.toml", f"assay_note = 1\n{text}\n")

    note(first["id"], 'waived = "Documented"')
    assert [(each["id"], each["severity"]) for each in faults(assay)] == [
        (second["id"], "silent"),
        (first["id"], "documented"),
    ]
    note(first["id"], f'same_as = "{second["findings"][0]}"')
    (merged,) = faults(assay)
    assert faults(assay, first["id"]) == faults(assay, second["id"]) == [merged]
    note(first["findings"][-1], "apart = true")
    note(first["id"], "")
    assert [first["findings"][-1]] in [each["findings"] for each in faults(assay)]
    assert len(faults(assay)) == 3
    note(first["id"], 'same_as = "nothing"')
    assert f"{first['id']}.toml: same_as: " in assay("faults", status=2).stderr
    done(assay, second, status=1)
    note(first["id"], "apart = true")
    note(second["id"][:6], 'cause = "Short"')
    assert all(each in assay("faults", status=2).stderr for each in ("goes in the note of a finding", "a whole id"))


def test_a_kernel_is_varied_within_its_claim_and_only_its_hunter_runs_it(assay, tmp_path_factory):
    write(assay, "k.py", SOFTMAX.format(16))
    assay("fuzz", "--kernel=k.py:softmax", "--like=softmax", "--values=-3..3", "--cases=30", status=1)
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "record"
    shutil.copytree(assay.folder / "assay-record", elsewhere)
    assert "give it as --kernel" in assay("faults", "--record", elsewhere).stderr
    (fault,) = faults(assay)
    assert faults(assay, "--record", elsewhere, "--kernel=k.py:softmax")[0]["title"] == fault["title"]
    assert re.fullmatch("softmax: the value is .* with a last axis of 17 or longer; right otherwise", fault["title"])
    done(assay, fault, status=1)
    write(assay, "k.py", SOFTMAX.format(17))
    done(assay, fault, status=1)
    write(assay, "k.py", SOFTMAX.format(""))
    done(assay, fault, status=0)


def test_a_fix_must_hold_in_each_dtype_on_views_on_long_axes_and_at_other_magnitudes(assay):
    def kernel(is_wrong):
        write(assay, "k.py", f"import numpy as np\ndef sine(x):\n    return np.sin(x) * (0.5 if {is_wrong} else 1)\n")

    kernel(True)
    assay("fuzz", "--kernel=k.py:sine", "--like=sin", "--dtype=float32,float64", "--cases=4", status=1)
    (fault,) = faults(assay)
    kept = shutil.copytree(assay.folder / "assay-record", assay.folder / "kept")
    partial = ["x.size > 1 and x.dtype == 'f4'", "x.size > 1 and x.dtype == 'f8'", "not x.flags.c_contiguous"]
    for is_wrong in [*partial, "x.size > 4096", "abs(x).max() > 8", False]:
        shutil.rmtree(assay.folder / "assay-record")
        shutil.copytree(kept, assay.folder / "assay-record")
        kernel(is_wrong)
        done(assay, fault, "--seed=1", status=1 if is_wrong else 0)
    (run,) = [each for each in runs_of(assay) if '"diagnoses"' in (each / "run.json").read_text()]
    for case in run.glob("cases/*.json"):
        case.write_text(case.read_text().replace('"sin"', '"cos"'))
    assert "has been changed" in assay("mended", fault["id"], status=2).stderr


def test_declining_most_cases_is_no_fix(assay):
    define(assay, lib="lib 1 sin", narrow="lib 2 one-sin")
    hunt(assay, "sin", cases=20)
    assert "unsupported" in done(assay, faults(assay)[0], "--on=narrow", status=3)["evidence"]


@pytest.mark.parametrize(
    ("body", "values"),
    [("np.sin(x.astype('f8'))", "-1..1"), ("np.sin(x, out=x)", "-1..1"), ("np.nan_to_num(np.sin(x))", "-1..1|nan")],
)
def test_a_reproducer_also_asserts_the_dtype_an_unchanged_input_and_nan(assay, body, values):
    write(assay, "k.py", f"import numpy as np\ndef sine(x):\n    return {body}\n")
    assay("fuzz", "--kernel=k.py:sine", "--like=sin", f"--values={values}", "--cases=40", status=1)
    assay("export", findings(assay)[0]["id"], "--output=out")
    script = [sys.executable, "-B", "out/reproducer.py"]
    assert b"AssertionError" in subprocess.run(script, cwd=assay.folder, capture_output=True).stderr
    write(assay, "k.py", "import numpy as np\ndef sine(x):\n    return np.sin(x) + 0\n")
    subprocess.run(script, cwd=assay.folder, check=True)


def test_a_gap_is_mended_once_it_is_gone(assay):
    define(assay, lib="lib 1 slow", rival="rival 1 none", mended="lib 2 none")
    assay("bench", workload(assay), "--on", "lib,rival", "--restarts", 3)
    (fault,) = faults(assay)
    assert (fault["kind"], fault["title"]) == ("slow", "tiny: 2.00 times slower than rival; not explained yet")
    done(assay, fault, "--on=mended", status=0)


def test_gaps_group_by_cause_and_a_patched_subject_opens_none(assay):
    record = ("--record", ROOT / "tests/released_record", "--kind=slow", "--on=tenferro")
    gaps = faults(assay, *record)
    assert any(each["title"].startswith("autodiff: up to 49") for each in gaps)
    grouped = {each for fault in gaps for each in fault["findings"]}
    patched = {each["id"] for each in findings(assay, *record) if each["baseline"].startswith("tenferro-")}
    assert patched
    assert grouped == {each["id"] for each in findings(assay, *record)} - patched


def test_eager_jax_is_at_fault_only_in_small_loops(assay):
    record = ("--record", ROOT / "tests/released_record", "--kind=slow", "--on=jax")
    grouped = {each for fault in faults(assay, *record) for each in fault["findings"]}
    eager = {
        each["id"]: each["workload"].split("/")[0] for each in findings(assay, *record) if each["subject"] == "jax"
    }
    assert "mlp" in eager.values()
    assert {eager[each] for each in grouped & set(eager)} == {"transfer", "kalman", "ode", "descent"}


def test_an_exported_reproducer_fails_until_the_library_is_right(assay):
    define(assay, lib="lib 1 complex-sin")
    check_sine(assay, "lib")
    (fault,) = faults(assay)
    assay("export", fault["id"], "--output=out")
    assert "regression test" in (assay.folder / "out/issue.md").read_text()
    script = (assay.folder / "out/reproducer.py").read_text()
    subprocess.run([sys.executable, "-c", script], check=True)
    faulty = subprocess.run(
        [sys.executable, "-c", f"import numpy\nnumpy.sin = numpy.cos\n{script}"], capture_output=True
    )
    assert b"AssertionError" in faulty.stderr
