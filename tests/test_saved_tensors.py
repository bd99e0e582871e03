"""Inputs from .npy, .npz and .safetensors files."""

import json

import numpy as np
import pytest
from case_helpers import numbers, save, step

X = np.arange(6, dtype=np.float32).reshape(2, 3) - 2.5


def safetensors(**tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (code, array) in tensors.items():
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header).encode() + b"  "
    return len(text).to_bytes(8, "little") + text + data


def copying(assay, source, **more):
    content = {"assay_case": 1, "inputs": {"x": source}, "ops": [step("contiguous", "x", "y")], "outputs": ["y"]}
    return save(assay, content | {"checks": ["value"]} | more)


def read_back(assay, source):
    y = assay.json("eval", copying(assay, source))["results"][0]["values"]["y"]
    return y["dtype"], np.array(numbers(y), complex).reshape(y["shape"])


@pytest.mark.parametrize(
    "dtype", ["bool", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]
)
@pytest.mark.parametrize("form", ["plain", "fortran", "swapped"])
def test_an_array_reads_back_as_numpy_saved_it(assay, dtype, form):
    array = (X * (1 + 2j) if "complex" in dtype else np.trunc(X)).astype(dtype)
    forms = {"plain": array, "fortran": np.asfortranarray(array), "swapped": array.astype(array.dtype.newbyteorder())}
    np.save(assay.folder / "x.npy", forms[form])
    found, elements = read_back(assay, {"file": "x.npy"})
    assert found == dtype
    np.testing.assert_array_equal(elements, array)


@pytest.mark.parametrize("saver", [np.savez, np.savez_compressed])
def test_an_archive_gives_the_array_that_is_named(assay, saver):
    saver(assay.folder / "all.npz", first=-X, **{"layer.0/wéight": X})
    np.testing.assert_array_equal(read_back(assay, {"file": "all.npz", "name": "layer.0/wéight"})[1], X)


def test_safetensors_hold_bfloat16_and_a_stated_dtype_rounds(assay):
    halves = (X.view(np.uint32) >> 16).astype(np.uint16)
    (assay.folder / "M.SAFETENSORS").write_bytes(safetensors(a=("F32", X + 2**-10), b=("BF16", halves)))
    for source in ({"name": "b"}, {"name": "a", "dtype": "bfloat16", "shape": [2, 3]}):
        dtype, elements = read_back(assay, {"file": "M.SAFETENSORS", **source})
        assert dtype == "bfloat16"
        np.testing.assert_array_equal(elements, X)


def test_a_cotangent_comes_from_a_file_beside_the_case(assay):
    (assay.folder / "deep").mkdir()
    np.savez(assay.folder / "deep/t.npz", x=X, w=X**2)
    cotangent = {"y": {"file": "t.npz", "name": "w"}}
    name = copying(assay, {"file": "t.npz", "name": "x"}, checks=["vjp"], cotangent=cotangent)
    (assay.folder / name).rename(assay.folder / "deep/case.json")
    gradient = assay.json("eval", "deep/case.json")["results"][0]["values"]["x"]
    np.testing.assert_allclose(np.array(numbers(gradient), float), X.ravel() ** 2)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"file": "absent.npy"}, "absent.npy: there is no such file"),
        ({"file": "x.pt"}, "is not a .npy, .npz or .safetensors file"),
        ({"file": "cut.npy"}, "float32[2, 3] takes 24 bytes, but there are 20"),
        ({"file": "text.npy"}, "is not in NumPy's .npy format"),
        ({"file": "text.npz"}, "cannot be read as a zip archive"),
        ({"file": "text.safetensors"}, "is not a whole file in the safetensors format"),
        ({"file": "cut.safetensors"}, "its data lie outside the file"),
        ({"file": "bytes.npy"}, "its dtype 'u2' is none of"),
        ({"file": "objects.npy"}, "its dtype 'O' is none of"),
        ({"file": "huge.npy"}, "holds an integer beyond"),
        ({"file": "two.npz"}, "holds 2 tensors, so give a 'name', such as weight, bias"),
        ({"file": "two.npz", "name": "wieght"}, "did you mean 'weight'?"),
        ({"file": "x.npy", "shape": [3, 2]}, "has shape [2, 3], not [3, 2]"),
        ({"file": "x.npy", "dtype": "int32"}, "cannot be rounded to int32"),
        ({"file": "x.npy", "data": [1]}, "give one of"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(assay, source, said):
    for name, array in {
        "x": X,
        "bytes": np.zeros(2, "u2"),
        "objects": np.array([{}]),
        "huge": np.array([2**60]),
    }.items():
        np.save(assay.folder / name, array)
    np.savez(assay.folder / "two.npz", weight=X, bias=X)
    (assay.folder / "cut.npy").write_bytes((assay.folder / "x.npy").read_bytes()[:-4])
    (assay.folder / "cut.safetensors").write_bytes(safetensors(a=("F32", X))[:-4])
    for extension in ("npy", "npz", "safetensors"):
        (assay.folder / f"text.{extension}").write_text("version https://git-lfs.github.com/spec/v1\n")
    message = assay("eval", copying(assay, source), status=2).stderr
    assert "inputs.x: " in message
    assert said in message
