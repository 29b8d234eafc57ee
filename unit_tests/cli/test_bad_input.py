"""Each fault gets one line that names file, dataset and cause, and exit code 2."""

import os
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import KINDS, Case, assert_one_error, assert_refused, dptab


def saved_without(*names, kind="se_a"):
    return h5py.File(Case.load(kind).without(*names).save(), "a")


@pytest.mark.parametrize(
    "name", ["table", "table_info", "em_x", "em", "two_embed", "dz_dy_dem", "dz_dy_dtwo"]
)
def test_missing_dataset(name):
    Case.load().without(name).save()
    assert_refused(f"/case/{name}:", "missing")


@pytest.mark.parametrize(
    ("kind", "name"),
    [("se_a", name) for name in ("em", "two_embed", "dz_dy_dem_x", "dz_dy_dtwo")]
    + [("se_t", "em"), ("se_t", "dz_dy_dem")]
    + [(kind, "dy") for kind in KINDS],
)
def test_wrong_extent(kind, name):
    case = Case.load(kind)
    right = case.arrays[name].shape
    case.arrays[name] = case.arrays[name][:, 1:]
    case.save()
    assert_refused(f"/case/{name}:", f"expected shape {right}, got {case.arrays[name].shape}")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("em_x", np.zeros(15), "(nloc, nnei)"),
        ("em_x", 1.0, "got ()"),
        ("em_x", h5py.Empty("f8"), "null dataspace"),
        ("em_x", np.full((3, 5), b"1"), "real numbers"),
        ("em_x", np.zeros((3, 5), complex), "real numbers"),
        ("em", np.zeros((3, 5, 5)), "4, 9, 16 or 25"),
        ("em", h5py.SoftLink("/gone"), "target is missing"),
        ("em", h5py.SoftLink("/case/em"), "target is missing"),
        ("dy", h5py.ExternalLink("gone.h5", "/dy"), "target is missing"),
        ("em", h5py.SoftLink("/"), "not a dataset"),
        ("table", np.zeros((14, 8, 5)), "(rows, width, 6)"),
        ("table", np.zeros((14, 47)), "(rows, 6 * width)"),
        ("table", np.zeros((14, 7, 6)), "last_layer_size is 8"),
        ("table", np.zeros((13, 8, 6)), "13 rows"),
        ("table", np.full((14, 8, 6), np.inf), "inf at row 0"),
        ("table_info", np.zeros(4), "expected shape (6)"),
        ("table_info", [1, -1, 3, 0.2, 0.5, -1], "lower < upper"),
        ("table_info", [-1, 1, 3, 0, 0.5, -1], "positive steps"),
        ("table_info", [-1, 1, np.nan, 0.2, 0.5, -1], "max is nan"),
        ("is_sorted", 1, "must be an attribute"),
    ],
)
def test_bad_dataset(name, value, cause):
    with saved_without(name) as file:
        file["case"].attrs.pop(name, None)
        file["case"][name] = value
    assert_refused(f"/case/{name}:", cause)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("kind", "se_z", "unknown kind 'se_z'; the kinds are se_a, se_r"),
        ("kind", "se\n_a", "unknown kind"),
        ("kind", 3, "kind: must be a string"),
        ("kind", ["se_a", "se_r"], "kind: must hold one value"),
        ("is_sorted", "false", "is_sorted: must be a number or a boolean"),
        ("is_sorted", np.nan, "is_sorted: must be a whole number"),
    ],
)
def test_bad_attribute(name, value, cause):
    case = Case.load()
    case.attrs[name] = value
    case.save()
    assert_refused("/case:", cause)


def test_a_case_without_kind_is_not_passed_over():
    with saved_without() as file:
        Case(Case.load().arrays, {}).store(file.create_group("forgotten"))
    assert_refused("/forgotten:", "kind is missing")


def test_a_broken_link_to_cases_is_not_passed_over():
    with saved_without() as file:
        file["more"] = h5py.ExternalLink("gone.h5", "/")
    assert_refused("/more:", "target is missing")


def test_a_file_without_cases():
    h5py.File("in.h5", "w").close()
    assert_one_error(dptab("run", "in.h5", "-o", "out.h5"), "in.h5", "no group has")
    assert os.listdir() == ["in.h5"]


def test_a_newer_format():
    with saved_without() as file:
        file.attrs["dptab_format_version"] = 2
    assert_refused("dptab_format_version is 2")


def test_a_value_beyond_float32():
    case = Case.load()
    case.arrays["em"][0, 0, 0] = 1e300
    assert_one_error(dptab("check", case.save(), "--precision", "f32"), "/case/em:", "1e+300")


@pytest.mark.parametrize("contents", [b"", b"em_x,em\n1,2\n" * 100])
def test_not_hdf5(contents):
    Path("in.h5").write_bytes(contents)
    assert_refused("not an HDF5 file")
    assert_one_error(dptab("info", "in.h5"), "in.h5", "not an HDF5 file")


def test_not_a_file():
    assert_refused("No such file")
    os.mkdir("folder")
    assert_refused("not a regular file", path="folder")
    os.mkfifo("pipe")
    assert_refused("not a regular file", path="pipe")


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_truncated(kept):
    path = Path(Case.load().save())
    os.truncate(path, int(path.stat().st_size * kept))
    assert_refused("truncated")


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"compression": "lzf"}], ids=str)
@pytest.mark.parametrize("stream", [b"\xff" * 40, b"\x1f\x00", b"\x00\x00"])
def test_damaged_chunk(options, stream):
    with saved_without("em_x") as file:
        dataset = file.create_dataset("case/em_x", (3, 5), "f8", chunks=(3, 5), **options)
        dataset.id.write_direct_chunk((0, 0), stream)
    assert_refused("/case/em_x: cannot read")


def test_damaged_chunk_shape():
    with saved_without("em_x") as file:
        file.create_dataset("case/em_x", data=np.ones((3, 5)), chunks=(3, 5), compression="gzip")
    contents = Path("in.h5").read_bytes()
    layout = struct.pack("<3I", 3, 5, 8)
    if contents.count(layout) != 1:
        pytest.skip("this h5py encodes chunk shapes in another way")
    Path("in.h5").write_bytes(contents.replace(layout, struct.pack("<3I", 3, 5 << 20, 8)))
    assert_refused("/case/em_x:")


def test_missing_filter():
    with saved_without("em_x") as file:
        options = {"chunks": (3, 5), "compression": 511, "allow_unknown_filter": True}
        dataset = file.create_dataset("case/em_x", (3, 5), "f8", **options)
        dataset.id.write_direct_chunk((0, 0), bytes(120))
    assert_refused("/case/em_x:", "filter 511")


def test_a_virtual_dataset_is_not_read_as_zeros():
    layout = h5py.VirtualLayout((3, 5), "f8")
    layout[:] = h5py.VirtualSource("gone.h5", "em_x", (3, 5))
    with saved_without("em_x") as file:
        file.create_virtual_dataset("case/em_x", layout)
    assert_refused("/case/em_x:", "virtual")


@pytest.mark.parametrize(
    ("name", "shape"),
    [("em", (2**30, 2**20)), ("em", (2**32, 2**32)), ("table", (2**50, 8, 6))],
)
def test_a_tiny_file_that_declares_a_huge_array(name, shape):
    with saved_without(name, "dy", "dy_dem", "dz_dy_dem", "dz_dy", kind="se_r") as file:
        file["case"].create_dataset(name, shape, "f8", chunks=(1,) * len(shape))
    assert_refused(f"/case/{name}:", "does not fit in memory")


def test_empty_inputs_with_a_huge_result():
    table = {name: Case.load("se_t").arrays[name] for name in ("table", "table_info")}
    with h5py.File(Case(table, {"kind": "se_t"}).save(), "a") as file:
        file.create_dataset("case/em_x", (2**50, 2, 0), "f8")
    assert_refused("/case/out:", "does not fit in memory")


def test_groups_nested_without_end():
    Case.load().save(group="g/" * 200)
    assert_refused("more than 100 deep")


def test_links_that_multiply_the_paths():
    with h5py.File("in.h5", "w") as file:
        group = file
        for _ in range(60):
            group["b"] = group.create_group("a")
            group = group["a"]
    assert_one_error(dptab("check", "in.h5"), "in.h5", "further names")
