"""The building blocks' kinds, against NumPy."""

import h5py
import numpy as np
import pytest
from harness import ENGINES, Case, assert_fails, assert_passes, assert_refused, dptab

FLOATS = ["f8", "f4", "f2"]


def normal(shape, dtype="f8", seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def results_of(case, *options):
    done = dptab("run", case.save(), "-o", "out.h5", *options)
    assert done.returncode == 0, done.stderr
    with h5py.File("out.h5", "r") as file:
        return {name: data[()] for name, data in file["case"].items()}, done.stderr


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", ["i4", "i8", "u1", "f4", "f8"])
def test_scan(dtype, engine):
    x = (np.abs(normal(20000)) * 9).astype(dtype)
    sums = np.cumsum(x, dtype="f8")
    Case({"x": x, "out": sums, "total": sums[-1]}, {"kind": "scan"}).save()
    assert_passes("in.h5", engine)
    Case({"x": x, "out": sums - x}, {"kind": "scan", "exclusive": True}).save()
    assert_passes("in.h5", engine)


def test_scan_keeps_every_bit_of_an_int64():
    x = np.array([2**62, 1, -(2**62)])
    results, _ = results_of(Case({"x": x}, {"kind": "scan"}))
    assert results["out"].tolist() == [2**62, 2**62 + 1, 1]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kind", ["rms_norm", "layer_norm"])
def test_norms(kind, dtype, engine):
    shapes = {"x": (5, 211), "residual": (5, 211), "gamma": 211, "beta": 211, "smooth_scale": 211}
    inputs = {name: normal(shape, dtype, seed) for seed, (name, shape) in enumerate(shapes.items())}
    h = inputs["x"] + inputs["residual"]
    d = h.astype("f8") - (h.mean(1, "f8", keepdims=True) if kind == "layer_norm" else 0)
    y = d / np.sqrt((d**2).mean(1, keepdims=True) + 0.01) * inputs["gamma"] + inputs["beta"]
    y *= inputs["smooth_scale"]
    attrs = {"kind": kind, "eps": 0.01}
    Case(inputs | {"out": y, "residual_out": h}, attrs).save()
    assert_passes("in.h5", engine)
    scale = np.abs(y).max(1) / 127
    q = np.rint(y / scale[:, None]).astype("i1")
    Case(inputs | {"q": q, "scale": scale}, attrs | {"quant": "int8"}).save()
    assert_passes("in.h5", engine)
    Case(inputs | {"q": q // 2, "scale": scale}, attrs | {"quant": "int8"}).save()
    assert_fails("in.h5", engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax(dtype, engine):
    x = normal((4, 300), dtype) + np.array(1000, dtype)
    x[:, ::3] = -np.inf
    exponentials = np.exp(x.astype("f8") - 1000)
    out = exponentials / exponentials.sum(1, keepdims=True)
    assert_passes(Case({"x": x, "out": out}, {"kind": "softmax"}).save(), engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_group_quant_writes_fp8_codes_and_packed_scales(engine):
    x = np.array([[0, 0, 448, -1, 450, 2]], "f4")
    attrs = {"kind": "group_quant", "group_size": 2, "scales": "packed"}
    results, _ = results_of(Case({"x": x}, attrs), engine)
    assert results["q"].tolist() == [[0, 0, 0x7E, 0xB8, 0x76, 0x38]]
    assert results["packed_scale"].tolist() == [94 | 127 << 8 | 128 << 16]


@pytest.mark.parametrize("engine", ENGINES)
def test_routing(engine):
    arrays = {
        "x": np.array([[1.0], [2.0], [3.0]]),
        "bucket": np.array([[2, 0], [-1, 2], [-1, 0]]),
        "weight": np.array([[1, 2], [3, 4], [5, 6]]),
        "offsets": [0, 2, 2, 4],
        "grouped": [[1.0], [3.0], [1.0], [2.0], [0.0], [0.0]],
        "out": [[3.0], [8.0], [18.0]],
    }
    assert_passes(Case(arrays, {"kind": "routing", "buckets": 3}).save(), engine)


def test_dtype_chooses_the_type_and_warns_of_rounding():
    case = Case({"x": normal((2, 8), "f4")}, {"kind": "softmax", "dtype": "f16"})
    results, warnings = results_of(case)
    assert results["out"].dtype == "f2"
    assert "x: rounded to f16" in warnings


ROWS = {"x": np.ones((2, 6)), "gamma": np.ones(6)}


@pytest.mark.parametrize(
    ("arrays", "attrs", "words"),
    [
        (ROWS, {"kind": "scan"}, "expected shape (length)"),
        ({"x": np.ones(6)}, {"kind": "softmax"}, "expected shape (rows, width)"),
        (ROWS | {"gamma": np.ones(5)}, {"kind": "rms_norm"}, "gamma: expected shape (6)"),
        (ROWS | {"residual": np.ones((3, 6))}, {"kind": "layer_norm"}, "residual: expected"),
        (ROWS, {"kind": "rms_norm", "quant": "int4"}, "one of none, int8, fp8"),
        (ROWS, {"kind": "rms_norm", "eps": -1}, "eps must be"),
        (ROWS | {"q": np.ones((2, 6))}, {"kind": "rms_norm"}, "only with the attribute quant"),
        (ROWS | {"dy": ROWS["x"]}, {"kind": "rms_norm", "quant": "fp8"}, "no backward pass"),
        ({"x": np.full((1, 1), 1e6)}, {"kind": "softmax", "dtype": "f16"}, "cannot represent"),
        (ROWS, {"kind": "group_quant", "group_size": 4}, "divide the row length 6, got 4"),
        (ROWS | {"bucket": [[0], [3]]}, {"kind": "routing", "buckets": 3}, "holds 3, but"),
    ],
)
def test_bad_cases_are_refused(arrays, attrs, words):
    Case(arrays, attrs).save()
    assert_refused(words)
