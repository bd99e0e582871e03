"""Subjects that carry patches."""

import os

import pytest
from case_helpers import case, save, step
from subject_helpers import identity_of, write_entries

# Appends to the package, so it needs none of NumPy's own lines.
WRONG_SINE = """--- a/numpy/__init__.py
+++ b/numpy/__init__.py
@@ -99999,0 +100000,1 @@
+sin = cos
"""


def patched(assay, text):
    # git is among the build's tools, and need not be among the user's.
    assay.environment["ASSAY_USER_PATH"] = os.environ["PATH"]
    (assay.folder / "my fix.patch").write_text(text)
    write_entries(assay, '[subjects.patched]\nlibrary = "numpy"\npatches = ["my fix.patch"]')


def test_a_patch_changes_its_own_subject_alone_and_is_recorded(assay):
    patched(assay, WRONG_SINE)
    file = save(assay, case({"x": [0.5, 2.0]}, step("sin", "x", "y")))
    results = assay.json("check", file, "--on", "patched,numpy", "--checks", "value", status=1)["results"]
    assert [each["grade"] for each in results] == ["wrong", "ok"]
    identity = identity_of(assay, "patched")
    assert [each["name"] for each in identity["patches"]] == ["my fix.patch"]
    patched(assay, WRONG_SINE.replace("cos", "sin"))
    assay("check", file, "--on", "patched", "--checks", "value")
    assert identity_of(assay, "patched")["worker_build"] != identity["worker_build"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "--- a/numpy/version.py\n+++ b/numpy/version.py\n@@ -1 +1 @@\n-absent\n+new\n",
            "applying my fix.patch failed",
        ),
        ("--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-a\n+b\n", "outside the library"),
        ("Dear maintainers\n", "is not a unified diff"),
    ],
)
def test_a_patch_that_does_not_apply_is_named(assay, text, message):
    patched(assay, text)
    process = assay("doctor", "patched", status=3)
    assert message in process.stdout + process.stderr


def test_a_subject_that_assay_does_not_install_takes_none(assay):
    write_entries(assay, '[subjects.mine]\nlibrary = "numpy"\npython = "python3"\npatches = ["a.patch"]')
    assert "'patches' does not go with 'python'" in assay("doctor", "mine", status=2).stderr
