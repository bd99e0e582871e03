"""The wheel, in a virtual environment of its own, with no conda client and nothing of the build's environment."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from subject_helpers import ROOT

# One process builds the wheel for all of them.
pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a user's home")
    subprocess.run([ROOT / "dev", "wheel", folder], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/python", "-E", "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", *folder.glob("*.whl")], check=True)
    return folder


def run(home, program, *arguments, status=0):
    environment = {"HOME": str(home), "PATH": "", "GCOV_PREFIX": str(home / "counts")}
    command = [home / "venv/bin" / program, *arguments]
    process = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout + (process.stderr if status else "")


@pytest.mark.parametrize("binary", ["bin/assay", "_core*.so"])
def test_it_loads_its_own_native_libraries(home, binary):
    (package,) = home.glob("venv/lib/python3.??/site-packages/assay")
    listed = subprocess.check_output(["ldd", *package.glob(binary)], text=True)
    places = dict(re.findall(r"(\S+) => (.*?)(?: \(0x.*)?$", listed, re.MULTILINE))
    assert any(name.startswith("libflint") for name in places)
    for name, place in places.items():
        is_glibc = re.match(r"lib(c|dl|m|pthread|rt)\.so", name)
        assert is_glibc or place.startswith(str(package)), listed


def test_it_verifies_the_library_beside_it_and_installs_nothing(home):
    output = json.loads(run(home, "assay", "verify", "numpy", "--op", "det", "--quick", "--json"))
    stored = json.loads((home / output["run"] / "run.json").read_text())
    version = run(home, "python", "-c", "import numpy; print(numpy.__version__)").strip()
    assert [(each["source"], each["version"]) for each in stored["subjects"]] == [("python", version)]
    assert output["counts"]["ok"] > 0
    assert not (home / ".cache/assay/environments").exists()


def test_a_named_version_is_never_the_library_beside_it(home):
    assert "needs a conda client" in run(home, "assay", "doctor", "numpy@2.5.4", status=3)


def test_it_traces_its_own_workloads(home):
    assert "tebd/n10_chi32" in run(home, "assay", "bench", "--list")
    run(home, "assay", "bench", "transfer/n2", "--check", "--on", "numpy")


def test_a_kernel_is_checked_from_python(home):
    shutil.copy(ROOT / "examples/numpy_softmax.py", home)
    check = "from assay.testing import check_kernel; check_kernel('numpy_softmax.py:softmax', like='{}', cases=5)"
    run(home, "python", "-c", check.format("softmax"))
    assert "AssertionError" in run(home, "python", "-c", check.format("log_softmax"), status=1)
