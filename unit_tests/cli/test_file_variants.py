"""Files as people save them with h5py all give the same results."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import KINDS, Case, assert_close, assert_passes, assert_runs_to, dptab


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(">f8", 1e-12), ("<f4", 1e-6), (">f4", 1e-6)])
def test_float_types(kind, dtype, tolerance):
    case = Case.load(kind)
    assert_passes(case.save(dtype=dtype))
    assert_runs_to(case.results(), tolerance=tolerance)


def test_byte_order_does_not_change_the_rounding_to_float32():
    case = Case.load()
    results = []
    for dtype in ("<f8", ">f8"):
        done = dptab("run", case.save(dtype=dtype), "-o", f"{len(results)}.h5", "--precision=f32")
        assert done.returncode == 0
        results.append(Path(f"{len(results)}.h5").read_bytes())
    assert results[0] == results[1]


@pytest.mark.parametrize("dtype", ["i8", ">i2", "u1", "f2", "?"])
def test_inputs_of_other_numeric_types(dtype):
    case = Case.load("se_r")
    case.arrays["dz_dy_dem"] = (np.arange(15).reshape(3, 5) % 2).astype(dtype)
    assert dptab("run", case.save(dtype="f8"), "-o", "wide.h5").returncode == 0
    case.save()
    with h5py.File("wide.h5", "r") as file:
        assert_runs_to({name: data[()] for name, data in file["case"].items()}, tolerance=0)


@pytest.mark.parametrize(
    "options",
    [
        {"chunks": True},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
        {"compression": "lzf"},
        {"compression": "lzf", "shuffle": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["sorted_n138", "two_embed_n33"])
def test_storage(name, options):
    assert_passes(Case.load("se_a", name).save(**options))


def test_a_dataset_that_grew_from_empty():
    case = Case.load("se_r")
    with h5py.File(case.without("em").save(), "a") as file:
        em = file.create_dataset("case/em", (0, 5), "f8", maxshape=(3, 5))
        em.resize((3, 5))
        em[:] = case.arrays["em"]
    assert_runs_to(case.results())


def test_resizable_datasets_in_the_newest_format_after_a_user_block():
    case = Case.load()
    with h5py.File("in.h5", "w", libver=("v110", "v110"), userblock_size=512) as file:
        group = file.create_group("case", track_order=True)
        group.attrs.update(case.attrs)
        for name, array in case.arrays.items():
            group.create_dataset(name, data=array, maxshape=(None, *array.shape[1:]))
    assert_runs_to(case.results())


@pytest.mark.parametrize(
    "kind",
    [
        "se_a",
        b"se_a",
        np.array(b"se_a", "S16"),
        np.bytes_(b"se_a  "),
        ["se_a"],
        np.array([b"se_a"]),
    ],
    ids=repr,
)
def test_strings(kind):
    case = Case.load()
    case.attrs["kind"] = kind
    assert_passes(case.save())


@pytest.mark.parametrize("make", [bool, int, float, np.uint8, lambda v: np.array([v], ">i4")])
def test_flags(make):
    case = Case.load("se_a", "sorted_n8")
    case.attrs["is_sorted"] = make(1)
    assert_passes(case.save())
    case.attrs["is_sorted"] = make(0)
    assert dptab("check", case.save()).returncode == 1


def test_only_the_kind_attribute_is_needed():
    case = Case.load()
    case.attrs = {"kind": "se_a"}
    assert_passes(case.save())


def test_table_as_deepmd_stores_it():
    case = Case.load()
    case.arrays["table"] = case.arrays["table"].reshape(len(case.arrays["table"]), -1)
    case.save()
    assert_runs_to(case.results())


@pytest.mark.parametrize("group", ["/", "a/b/c", "with space/ångström", "a/../b"])
def test_places(group):
    case = Case.load()
    case.save(group=group)
    assert_runs_to(case.results(), group=group)


def test_cases_of_several_kinds_within_each_other():
    places = dict(zip(["/", "a", "a/b", "c/d"], map(Case.load, KINDS), strict=True))
    with h5py.File("in.h5", "w") as file:
        for place, case in places.items():
            case.store(file.require_group(place))
    assert dptab("run", "in.h5", "-o", "out.h5").returncode == 0
    with h5py.File("out.h5", "r") as file:
        for place, case in places.items():
            assert_close(file[place], case.results())


def test_extras_are_ignored():
    case = Case.load()
    with h5py.File(case.save(), "a") as file:
        file["notes/author"] = "someone"
        file["notes/table"] = np.zeros(3, [("a", "f4"), ("b", "i2")])
        file["case/nothing"] = h5py.Empty("f8")
        file["case/type"] = np.dtype("f4")
        file["case/dangling"] = h5py.SoftLink("/gone")
        file["case"].attrs["history"] = ["a", "b"]
    assert_runs_to(case.results())
    assert "1 case in in.h5" in dptab("info", "in.h5").stdout


def test_linked_datasets_and_cases():
    case = Case.load()
    case.save("other.h5")
    with h5py.File(case.without("table", "em").save(), "a") as file:
        file["shared/table"] = case.arrays["table"]
        file["case/table"] = h5py.SoftLink("/shared/table")
        file["case/em"] = h5py.ExternalLink("other.h5", "/case/em")
        file["hard"] = file["case"]
        file["soft"] = h5py.SoftLink("/case")
        file["external"] = h5py.ExternalLink("other.h5", "/case")
    assert "in 4 cases" in assert_passes("in.h5")
    for name in ("case", "hard", "soft", "external"):
        assert_runs_to(case.results(), group=name)


def test_link_cycles_are_cut():
    with h5py.File("other.h5", "w") as file:
        file["back"] = h5py.ExternalLink("in.h5", "/")
    with h5py.File(Case.load().save(), "a") as file:
        file["case/up"] = file["/"]
        file["case/self"] = h5py.SoftLink("/case")
        file["away"] = h5py.ExternalLink("other.h5", "/")
    assert "in 1 case " in assert_passes("in.h5")
