"""Cases too large for the wide tier: right answers pass, and wrong ones fail and are located."""

import pytest
from case_helpers import save, step

pytestmark = pytest.mark.usefixtures("one_core")

KERNELS = """
import torch


def late_rows(x):
    y = torch.softmax(x, -1)
    return torch.cat([y[:4096], y[4096:] * 0.5])


class LateRowsBackward(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = torch.tanh(x)
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context, w):
        gradient = w * (1 - context.saved_tensors[0] ** 2)
        if gradient.dim() == 2 and gradient.shape[1] > 8:
            gradient[4096:] = 0
        return gradient


def only_at_a_models_size(x):
    return LateRowsBackward.apply(x)


def tile_in_gradient(a, b):
    def spoilt(gradient):
        gradient = gradient.clone()
        gradient[200:204, 64:68] = gradient[200:204, 68:72]
        return gradient

    b = b.view_as(b)
    if b.requires_grad:
        b.register_hook(spoilt)
    return a @ b


def steep_behind_a_kink(x, w, b):
    w = w.view_as(w)
    if w.requires_grad:
        w.register_hook(lambda gradient: gradient * 1.04)
    return torch.relu(x @ w + b)


def negated(a, b):
    return -(a @ b)


def always_singular(a):
    raise torch.linalg.LinAlgError("singular")


def long_column(a):
    u, s, vh = torch.linalg.svd(a, full_matrices=False)
    return torch.cat([u[:, :-1], u[:, -1:] * (1 + 1e-9)], 1), s, vh
"""


def drawn(shapes, dtype, *steps, outputs="y", checks=("value", "vjp")):
    inputs = {k: {"dtype": dtype, "shape": v, "random": {"distribution": "normal"}} for k, v in shapes.items()}
    return {"assay_case": 1, "inputs": inputs, "ops": steps, "outputs": outputs.split(), "checks": checks}


def kernel(assay, name):
    (assay.folder / "kernels.py").write_text(KERNELS)
    return "--kernel", f"kernels.py:{name}", "--on", "torch"


def gram(order):
    """Steps that make the positive definite `g` from `a`."""
    size = step("constant", "", "size", dtype="complex128", shape=[order], data=[[order, 0]] * order)
    product = [step("transpose", "a", "t", dim0=0, dim1=1), step("conj", "t", "h"), step("matmul", "a h", "p")]
    return [*product, size, step("diag_embed", "size", "shift"), step("add", "p shift", "g")]


SQUARE, TALL = {"a": [160, 160]}, {"a": [200, 120]}
ALL = ("value", "jvp", "vjp", "hvp")
THIN_SVD = step("svd", "a", "u s vh", full_matrices=False)
LAYER = step("matmul", "x w", "h"), step("add", "h b", "s"), step("relu", "s", "y")
RIGHT = {
    "attention": drawn(
        {"q": [2, 192, 32], "k": [2, 192, 32], "v": [2, 192, 32]},
        "bfloat16",
        step("einsum", "q k", "s", equation="hid,hjd->hij"),
        step("constant", "", "scale", dtype="bfloat16", shape=[], data=[0.125]),
        step("mul", "s scale", "t"),
        step("softmax", "t", "p"),
        step("matmul", "p v", "y"),
    ),
    "norm": drawn(
        {"x": [96, 1024], "w": [1024]}, "float32", step("rms_norm", "x w", "y", normalized_shape=[1024]), checks=ALL
    ),
    "product": drawn({"a": [260, 300], "b": [300, 270]}, "complex128", step("matmul", "a b", "y"), checks=ALL[:3]),
    # Rounding moves some of the product across the kink, and no slice of the gradient by w is small.
    "kinks": drawn({"x": [600, 128], "w": [128, 128], "b": [128]}, "bfloat16", *LAYER),
    "solve": drawn({"a": [256, 256], "b": [256, 8]}, "float32", step("solve", "a b", "y"), checks=ALL[:3]),
    "cholesky": drawn(SQUARE, "complex128", *gram(160), step("cholesky", "g", "y")),
    "qr": drawn(TALL, "float32", step("qr", "a", "q r"), outputs="q r", checks=["value"]),
    "svd": drawn(TALL, "complex128", THIN_SVD, outputs="u s vh", checks=["value"]),
    "eig": drawn({"a": [64, 64]}, "float64", step("eig", "a", "w v"), outputs="w v", checks=["value"]),
    "polar": drawn(TALL, "float64", THIN_SVD, step("matmul", "u vh", "y"), checks=ALL[:3]),
    "fft": drawn({"x": [8, 3000]}, "complex64", step("fft", "x", "y")),
}


def test_pytorchs_own_results_pass(assay):
    names = [save(assay, content, f"{name}.json") for name, content in RIGHT.items()]
    results = assay.json("check", *names, "--on", "torch", "--work-limit", 1e5, status=None)["results"]
    assert [each for each in results if (each["grade"], each.get("basis")) != ("ok", "float64")] == []


def test_the_vectors_of_a_tall_matrix_pass(assay):
    weights = step("constant", "", "c", dtype="float32", shape=[3], data=[0.75, -0.625, -0.5])
    steps = THIN_SVD, weights, step("mul", "u c", "w"), step("matmul", "w vh", "y")
    name = save(assay, drawn({"a": [100000, 3]}, "float32", *steps, checks=["value"]))
    (result,) = assay.json("check", name, "--on", "torch")["results"]
    assert result["grade"] == "ok"


def test_wrong_rows_fail_and_are_located(assay):
    name = save(assay, drawn({"x": [4100, 24]}, "bfloat16", step("softmax", "x", "y"), checks=["value"]))
    (result,) = assay.json("check", name, *kernel(assay, "late_rows"), status=1)["results"]
    assert result["reason"].endswith("elements are off: rows from 4,096 on")


@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
def test_one_wrong_tile_of_a_gradient_fails_and_is_located(assay, dtype):
    name = save(assay, drawn({"a": [128, 300], "b": [300, 280]}, dtype, step("matmul", "a b", "y")))
    value, gradient = assay.json("check", name, *kernel(assay, "tile_in_gradient"), status=1)["results"]
    assert (value["grade"], gradient["grade"]) == ("ok", "wrong")
    assert gradient["evidence"]["element"].startswith("b[20")
    assert gradient["reason"].endswith("rows 200 to 203, columns 64 to 67")


def test_noise_from_kinks_hides_no_wrong_scale(assay):
    name = save(assay, RIGHT["kinks"])
    value, gradient = assay.json("check", name, *kernel(assay, "steep_behind_a_kink"), status=1)["results"]
    assert (value["grade"], gradient["reason_code"]) == ("ok", "wrong_scale")


def test_a_large_product_of_the_wrong_sign_fails(assay):
    name = save(assay, drawn({"a": [512, 512], "b": [512, 512]}, "float32", step("matmul", "a b", "y")))
    results = assay.json("check", name, *kernel(assay, "negated"), status=1)["results"]
    assert [each["grade"] for each in results] == ["wrong", "wrong"]


def test_refusing_a_large_sound_matrix_fails(assay):
    name = save(assay, drawn({"a": [400, 400]}, "float64", step("inv", "a", "y"), checks=["value"]))
    (result,) = assay.json("check", name, *kernel(assay, "always_singular"), status=1)["results"]
    assert result["grade"] == "crashed"


def test_a_large_factor_is_held_to_its_residual(assay):
    name = save(assay, drawn(TALL, "float64", THIN_SVD, outputs="u s vh", checks=["value"]))
    (result,) = assay.json("check", name, *kernel(assay, "long_column"), status=1)["results"]
    assert result["basis"] == "float64"
    assert "UᴴU = I" in result["evidence"]["element"]


def test_a_hunt_finds_and_locates_a_fault_that_needs_a_models_size(assay):
    arguments = "--like", "tanh", "--shapes", "M,N", "--dtype", "float32", "--cases", 44
    (finding,) = assay.json("fuzz", *kernel(assay, "only_at_a_models_size"), *arguments, status=1)["findings"]
    assert "rows from 4,096 on" in str(finding)


def test_a_case_that_cannot_fit_is_refused_with_its_size(assay):
    outer = drawn({"a": [40000, 1], "b": [1, 40000]}, "complex128", step("mul", "a b", "z0"))
    outer["ops"] += (*(step("sin", f"z{k}", f"z{k + 1}") for k in range(1000)), step("sum", "z1000", "y"))
    outer["checks"] = ["vjp"]
    assert (
        "checking its vjp needs about 25676.8 GB"
        in assay("check", save(assay, outer), "--on", "numpy", status=2).stderr
    )
