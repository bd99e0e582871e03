"""Users' plain PyTorch, JAX and NumPy: the suites in own_code/, each in its library's Python, and the command line."""

import importlib.util
import json
import subprocess
from pathlib import Path

import pytest
from subject_helpers import ROOT, interpreter_of

PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")

MODULES = """
import torch
from torch import nn

class Model(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(channels, 4, 3), nn.GroupNorm(2, 4)

    def forward(self, x):
        return torch.tanh(self.norm(self.conv(x))).mean((2, 3))

class Same(Model):
    def forward(self, x):
        return torch.tanh(self.norm(self.conv(x))).flatten(2).mean(-1)

class Unbiased(Model):
    def forward(self, x):
        return torch.tanh(nn.functional.group_norm(self.conv(x), 2, self.norm.weight)).mean((2, 3))

def get_init_inputs():
    return [3]

def get_inputs():
    return [torch.rand(1 << 14, 3, 1 << 10, 1 << 10)]
"""

LABELS = """
import torch
import torch.nn.functional as F

def examples():
    return torch.randn(6, 9), torch.randint(0, 9, (6,)), 0.25

def like(logits, labels, smoothing):
    return F.cross_entropy(logits, labels, label_smoothing=smoothing)

def right(logits, labels, smoothing):
    logarithms = logits.log_softmax(-1)
    return -((1 - smoothing) * logarithms.gather(1, labels[:, None]).mean() + smoothing * logarithms.mean())

def unsmoothed(logits, labels, smoothing):
    return right(logits, labels, 0)

def bessel(x):
    y = torch.special.bessel_j0(x)
    return torch.special.airy_ai(y)
"""

LAYER = """
import torch

Model = torch.nn.Linear

class Doubled(Model):
    def forward(self, x):
        return 2 * super().forward(x)

def get_init_inputs():
    return [1100, 1000]

def get_inputs():
    return [torch.rand(8, 1100)]
"""

DETACHED = """
import torch
import assay

def descent(x):
    x = x.clone().requires_grad_()
    y = x / x.norm().detach()
    (y.sin() * x.exp().detach()).sum().backward()
    return x.grad

assay.workload("descent", descent, torch.linspace(0.5, 2, 5, dtype=torch.float64), checks=["value"])
"""

SWEEP = """
import numpy as np
import assay

def truncated(a):
    u, s, vh = np.linalg.svd(a)
    kept = s > 1e-8
    return (u[:, kept] * s[kept]) @ vh[kept]

columns = np.random.default_rng(0).normal(size=(6, 2))
assay.workload("truncated", truncated, columns @ columns.T)
"""


# JAX's environment is the one that has SciPy.
@pytest.mark.parametrize(("library", "subject"), [("torch", "torch"), ("jax", "jax"), ("numpy", "jax")])
def test_the_suite_passes_in_its_librarys_python(assay, library, subject):
    borrowed = assay.folder / "borrowed"
    borrowed.mkdir()
    for name in PYTEST:
        origin = Path(importlib.util.find_spec(name).origin)
        package = origin.parent if origin.name == "__init__.py" else origin
        (borrowed / package.name).symlink_to(package)
    path = f"{assay.binary.parent / 'python'}:{borrowed}"
    environment = assay.environment | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    suite = ROOT / "tests" / "own_code" / f"in_{library}.py"
    options = ["-q", "-c", "/dev/null", "-p", "no:cacheprovider", "--noconftest"]
    command = [interpreter_of(assay, subject), "-m", "pytest", *options, suite]
    done = subprocess.run(command, cwd=assay.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def hunt(assay, source, kernel, like, *options, status):
    (assay.folder / "k.py").write_text(source)
    names = ("--kernel", f"k.py:{kernel}", "--like", f"k.py:{like}")
    return assay("fuzz", "--on", "torch", *names, "--cases", 8, *options, status=status)


@pytest.mark.usefixtures("one_core")
class TestHunts:
    def test_a_module_whose_examples_describe_gigabytes(self, assay):
        found = hunt(assay, MODULES, "Same", "Model", status=0)
        assert "vjp" in found.stdout
        assert "the longest axes" in found.stdout

    def test_a_bias_of_zeros_hides_no_kernel_that_leaves_it_out(self, assay):
        assert "wrong in value" in hunt(assay, MODULES, "Unbiased", "Model", "--checks", "value", status=1).stdout

    @pytest.mark.parametrize(("kernel", "status"), [("right", 0), ("unsmoothed", 1)])
    def test_examples_give_the_labels_and_the_numbers(self, assay, kernel, status):
        found = hunt(assay, LABELS, kernel, "like", "--inputs", "k.py:examples", "--checks", "value", status=status)
        assert ("wrong in value" in found.stdout) == bool(status)

    def test_large_parameters_lie_beside_the_case(self, assay):
        options = "--checks", "value", "--cases", 1, "--shapes", "1,1100", "--layouts", "compact", "--json"
        (assay.folder / "k.py").write_text(LAYER)
        kernel = "--on", "torch", "--kernel", "k.py:Doubled"
        (finding,) = json.loads(assay("fuzz", *kernel, "--like", "k.py:Model", *options, status=1).stdout)["findings"]
        stored = assay.folder / finding["case"]
        assert stored.with_suffix(".safetensors").stat().st_size > 4 * 1100 * 1000 > stored.stat().st_size
        assert assay.json("check", stored, *kernel, status=1)["results"][0]["grade"] == "wrong"

    def test_all_that_cannot_be_recorded_is_listed_with_its_line(self, assay):
        message = hunt(assay, LABELS, "bessel", "bessel", status=2).stderr
        assert "k.py:19: special_bessel_j0" in message
        assert "k.py:20: special_airy_ai" in message


def test_a_workload_follows_its_cut_off_and_says_so(assay):
    (assay.folder / "sweep.py").write_text(SWEEP)
    found = assay("check", "sweep.py", "--on", "numpy")
    assert "it reads values at sweep.py:8" in found.stdout + found.stderr


THRESHOLD = """
import numpy as np

def nothing(x):
    return x * 0

def above(x):
    return np.where((x > 3) & (x < 4), x, 0)
"""


def test_a_threshold_hides_no_kernel_of_zeros(assay):
    (assay.folder / "k.py").write_text(THRESHOLD)
    found = assay.json("fuzz", "--kernel", "k.py:nothing", "--like", "k.py:above", "--cases", 3, status=1)
    assert found["findings"][0]["first_case"] == 3


def test_a_hunt_says_so_where_zeros_would_pass(assay):
    (assay.folder / "k.py").write_text(THRESHOLD)
    found = assay("fuzz", "--kernel", "k.py:nothing", "--like", "k.py:nothing", "--cases", 3)
    assert "the right value was zero in every case" in found.stderr


def test_a_detached_value_stays_constant_where_a_library_cannot_detach(assay):
    (assay.folder / "descent.py").write_text(DETACHED)
    found = assay("check", "descent.py", "--on", "tenferro,tenferro:compiled")
    assert found.stdout.count("simpler ops stood in for stop_gradient") == 2
