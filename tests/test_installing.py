"""Installation: locks, interruptions, failures, commits and working trees.

To plant faults, a script takes the place of the conda client. Its environments hold this interpreter, and a cargo that
keeps what it was given and "builds" the fake worker. test_subjects.py installs the real libraries.
"""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from subject_helpers import FAKE_WORKER, ROOT, identity_of, wait_until, write_entries

CONDA = f"""#!/bin/sh
here=$(dirname "$0")
echo "$@" >>"$here/conda-calls"
mkdir -p "$4/bin"
test ! -e "$4/partial" || exit 9
touch "$4/partial"
while [ -e "$here/hold" ]; do sleep 0.01; done
if [ -e "$here/fail" ]; then echo "nothing provides that package" >&2; exit 1; fi
ln -s "{sys.executable}" "$4/bin/python"
ln -s "$here/cargo" "$4/bin/cargo"
ln -s "$here/julia" "$4/bin/julia"
"""

CARGO = f"""#!/bin/sh
here=$(dirname "$(readlink "$0")")
test "$1" != fetch || exit 0
test "$1" != metadata || exec cat "$here/metadata"
test "$1" = build || exit 1
cp Cargo.toml "$here/manifest"
echo "$ASSAY_TENFERRO_VERSION,$ASSAY_TENFERRO_COMMIT,$4,$5,$RUSTFLAGS" >>"$here/cargo-calls"
mkdir -p "$4/release"
echo '#!/bin/sh\nexec "{sys.executable}" "{FAKE_WORKER}" none "$@"' >"$4/release/assay-tenferro-worker"
chmod +x "$4/release/assay-tenferro-worker"
"""

# A package whose only effect is to rename NumPy's version, with a build backend that needs no download.
BACKEND = """
import zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/mark-1-py3-none-any.whl", "w") as wheel:
        wheel.write("sitecustomize.py")
        wheel.writestr("mark-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: mark\\nVersion: 1\\n")
        wheel.writestr("mark-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("mark-1.dist-info/RECORD", "")
    return "mark-1-py3-none-any.whl"
"""


@pytest.fixture
def staged(fresh):
    for name, script in {"conda": CONDA, "cargo": CARGO}.items():
        (fresh.folder / name).write_text(script)
        (fresh.folder / name).chmod(0o755)
    fresh.environment["MAMBA_EXE"] = fresh.folder / "conda"
    # git is among the build's tools, and need not be among the user's.
    fresh.environment["ASSAY_USER_PATH"] = os.environ["PATH"]
    return fresh


def calls(assay, tool):
    path = assay.folder / f"{tool}-calls"
    return path.read_text().splitlines() if path.exists() else []


def test_julia_starts_its_worker_with_as_many_blas_threads_as_it_is_given(staged):
    script = f'echo "$1 ${{2##*/}} $OPENBLAS_NUM_THREADS" >"{staged.folder}/julia-calls"; shift 2'
    (staged.folder / "julia").write_text(f'#!/bin/sh\n{script}\nexec "{sys.executable}" "{FAKE_WORKER}" none "$@"\n')
    (staged.folder / "julia").chmod(0o755)
    staged("doctor", "julia@1.12.0")
    assert calls(staged, "conda")[0].endswith("julia=1.12.0")
    assert calls(staged, "julia") == ["--startup-file=no worker.jl 1"]


def test_a_feature_goes_to_each_crate_that_has_it(staged):
    crates = {"tenferro-ad": {"blas": []}, "tenferro-cpu": {"blas": []}, "tenferro-tensor": {}}
    packages = [{"name": name, "features": each, "manifest_path": "/none/Cargo.toml"} for name, each in crates.items()]
    (staged.folder / "metadata").write_text(json.dumps({"packages": packages}))
    entry = '[subjects.{0}]\nlibrary = "tenferro"\nfeatures = ["{0}"]\ndefault_features = false\n'
    write_entries(staged, entry.format("blas") + entry.format("absent"))
    assert identity_of(staged, "blas")["features"] == ["blas"]
    assert "--features=tenferro-ad/blas,tenferro-cpu/blas" in calls(staged, "cargo")[0]
    assert built_manifest(staged)["dependencies"]["tenferro-cpu"]["default-features"] is False
    assert "has the feature 'absent'" in staged("doctor", "absent", status=3).stderr


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files):
    write_files(folder, files)
    git = [
        "git",
        "-C",
        folder,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-q", "-m", "Change"]):
        subprocess.run([*git, *arguments], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def marked_package(version):
    return {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BACKEND,
        "sitecustomize.py": f"import numpy\nnumpy.__version__ = '2.0.0+{version}'\n",
        ".gitignore": "__pycache__\n",
    }


def tenferro_workspace():
    manifest = tomllib.loads((ROOT / "workers" / "tenferro" / "Cargo.toml").read_text())
    crates = [name for name in manifest["dependencies"] if name.startswith("tenferro-")]
    files = {f"crates/{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion.workspace = true\n' for name in crates}
    files["Cargo.toml"] = '[workspace.package]\nversion = "7.7.7"\n[patch.crates-io]\nfaer = { path = "vendor/faer" }\n'
    return files


def built_manifest(assay):
    return tomllib.loads((assay.folder / "manifest").read_text())


def test_failed_installation_says_why_once_and_can_be_retried(staged):
    (staged.folder / "fail").touch()
    errors = staged("doctor", "numpy@1.2.3", status=3).stderr
    assert errors.count("assay: cannot install numpy@1.2.3: ") == 1
    assert errors.endswith("nothing provides that package\n")
    (log,) = (staged.folder / "cache" / "logs").iterdir()
    assert str(log) in errors
    (staged.folder / "fail").unlink()
    assert identity_of(staged, "numpy@1.2.3")["library"] == "numpy"
    assert calls(staged, "conda")[-1].endswith("--override-channels --channel conda-forge numpy=1.2.3")


def test_missing_conda_client_is_named(fresh):
    fresh.environment |= {"ASSAY_USER_PATH": fresh.folder, "MAMBA_EXE": "", "CONDA_EXE": ""}
    assert "needs a conda client on PATH" in fresh("doctor", "numpy", status=3).stderr


def test_interrupted_installation_is_not_taken_for_a_complete_one(staged):
    (staged.folder / "hold").touch()
    with staged.start("doctor", "numpy") as process:
        try:
            wait_until(lambda: any(staged.folder.glob("cache/environments/*/partial")))
        finally:
            process.kill()
    assert not any(each["installed"] for each in staged.json("doctor")["subjects"])
    (staged.folder / "hold").unlink()
    staged("doctor", "numpy")
    assert len(calls(staged, "conda")) == 2


def test_two_runs_share_one_installation(staged):
    (staged.folder / "hold").touch()
    with staged.start("doctor", "numpy") as first:
        wait_until(lambda: calls(staged, "conda"))
        with staged.start("doctor", "numpy") as second:
            waiting = second.stderr.readline()
            (staged.folder / "hold").unlink()
            assert (first.wait(), second.wait()) == (0, 0)
    assert "waiting for another installation" in waiting
    assert len(calls(staged, "conda")) == 1
    assert staged("doctor", "numpy").stderr == ""


def test_python_working_tree_is_installed_as_it_now_is(staged):
    tree = staged.folder / "my tree"
    head = commit(tree, marked_package("committed"))
    write_entries(staged, '[subjects.mine]\nlibrary = "numpy"\npath = "my tree"')
    clean = identity_of(staged, "mine")
    assert (clean["version"], clean["commit"], clean["dirty"]) == ("2.0.0+committed", head, False)
    assert staged("doctor", "mine").stderr == ""
    write_files(tree, marked_package("edited"))
    edited = identity_of(staged, "mine")
    assert (edited["version"], edited["commit"], edited["dirty"]) == ("2.0.0+edited", head, True)
    assert edited["worker_build"] != clean["worker_build"]


def test_python_commit_is_installed_whatever_came_after(staged):
    first = commit(staged.folder / "origin", marked_package("first"))
    commit(staged.folder / "origin", marked_package("second"))
    write_entries(staged, f'[subjects.mine]\nlibrary = "numpy"\ngit = "origin"\nrev = "{first[:10]}"')
    identity = identity_of(staged, "mine")
    assert (identity["version"], identity["commit"], identity["source"]) == ("2.0.0+first", first, "git")


def test_tenferro_releases_share_a_target_and_only_the_default_is_locked(staged):
    staged.environment["RUSTFLAGS"] = "-Copt-level=0"
    staged("doctor", "tenferro,tenferro@0.1.2")
    default, other = (line.split(",") for line in calls(staged, "cargo"))
    assert default[3:] == ["--locked", ""]
    assert other == ["0.1.2", "", default[2], "", ""]
    assert built_manifest(staged)["dependencies"]["tenferro-linalg"] == {"version": "=0.1.2", "features": ["autodiff"]}


def test_a_patch_goes_to_a_copy_of_the_released_crate(staged):
    crate = staged.folder / "registry" / "tenferro-ad"
    write_files(crate, {"src/lib.rs": "old\n", ".cargo_vcs_info.json": '{"git": {"sha1": "abc123"}}'})
    metadata = {"packages": [{"name": "tenferro-ad", "manifest_path": str(crate / "Cargo.toml")}]}
    patch = "--- a/tenferro-ad/src/lib.rs\n+++ b/tenferro-ad/src/lib.rs\n@@ -1 +1 @@\n-old\n+new\n"
    write_files(staged.folder, {"metadata": json.dumps(metadata), "fix.patch": patch})
    write_entries(staged, '[subjects.mine]\nlibrary = "tenferro"\npatches = ["fix.patch"]')
    assert identity_of(staged, "mine")["commit"] == "abc123"
    copy = Path(built_manifest(staged)["patch"]["crates-io"]["tenferro-ad"]["path"])
    assert [(each / "src/lib.rs").read_text() for each in (crate, copy)] == ["old\n", "new\n"]
    write_files(staged.folder, {"fix.patch": patch.replace("tenferro-ad", "other")})
    assert "'other' is none" in staged("doctor", "mine", status=3).stderr


def test_tenferro_working_tree_replaces_the_released_crates(staged):
    tree = staged.folder / 'a "tree"'
    head = commit(tree, tenferro_workspace())
    write_entries(staged, "[subjects.mine]\nlibrary = 'tenferro'\npath = 'a \"tree\"'")
    write_files(tree, {"assay.toml": "", "assay-gate.toml": "", "assay-record/runs/1/run.json": ""})
    assert identity_of(staged, "mine")["dirty"] is False
    manifest = built_manifest(staged)
    linalg = manifest["dependencies"]["tenferro-linalg"]
    assert linalg == {"path": str(tree / "crates" / "tenferro-linalg"), "features": ["autodiff"]}
    assert manifest["patch"]["crates-io"]["faer"] == {"path": str(tree / "vendor" / "faer")}
    write_files(tree, {"untracked.rs": ""})
    assert identity_of(staged, "mine")["dirty"] is True
    staged("doctor", "mine")
    assert [line.split(",")[:2] for line in calls(staged, "cargo")] == [["7.7.7", head]] * 2


def test_tenferro_branch_is_followed_and_an_unknown_revision_is_named(staged):
    origin = staged.folder / "origin"
    first = commit(origin, tenferro_workspace())
    write_entries(staged, '[subjects.tip]\nlibrary = "tenferro"\ngit = "origin"\nrev = "main"')
    assert identity_of(staged, "tip")["commit"] == first
    second = commit(origin, {"new.rs": ""})
    assert identity_of(staged, "tip")["commit"] == second
    assert identity_of(staged, f"tip@{first}")["commit"] == first
    assert len(calls(staged, "cargo")) == 2
    assert "couldn't find remote ref nowhere" in staged("doctor", "tip@nowhere", status=3).stderr


def test_tree_without_the_librarys_crates_is_named(staged):
    write_files(staged.folder / "other", {"Cargo.toml": '[package]\nname = "other"\n'})
    write_entries(staged, '[subjects.mine]\nlibrary = "tenferro"\npath = "other"')
    assert "has no crate named tenferro-" in staged("doctor", "mine", status=3).stderr


def test_a_release_of_jax_that_conda_forge_lacks_comes_from_pypi(staged):
    lacking = 'case "$*" in *jaxlib=*) echo "nothing provides jaxlib" >&2; exit 1;; esac\nmkdir'
    (staged.folder / "conda").write_text(CONDA.replace("mkdir", lacking).replace(sys.executable, "$here/python"))
    # It makes itself the interpreter of a virtual environment, notes what pip is given, and is the worker otherwise.
    (staged.folder / "python").write_text(f"""#!/bin/sh
for last; do :; done
case "$*" in
  *"-m venv"*) mkdir -p "$last/bin" && ln -s "$(readlink -f "$0")" "$last/bin/python";;
  *"-m pip"*) echo "$@" >>"{staged.folder}/pip-calls";;
  *) exec "{sys.executable}" "{FAKE_WORKER}" none --threads 1;;
esac
""")
    (staged.folder / "python").chmod(0o755)
    errors = staged("doctor", "jax@0.9.2").stderr
    assert "comes from PyPI" in errors
    assert "nothing provides" not in errors
    assert calls(staged, "pip")[0].endswith("jax==0.9.2 jaxlib==0.9.2")
    assert staged("doctor", "jax@0.9.2").stderr == ""
