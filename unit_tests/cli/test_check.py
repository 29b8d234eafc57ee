"""What check accepts, what it rejects, and what it says."""

import h5py
import numpy as np
import pytest
from harness import RESULTS, Case, assert_fails, assert_one_error, assert_passes, dptab


def with_error(relative, name="out", case=None):
    case = case or Case.load()
    array = case.arrays[name]
    array.flat[array.size - 2] += relative * np.abs(array).max()
    return case.save()


@pytest.mark.parametrize("name", sorted(RESULTS))
def test_one_wrong_value_is_found_and_located(name):
    shape = Case.load().arrays[name].shape
    position = ", ".join(map(str, np.unravel_index(np.prod(shape) - 2, shape)))
    report = assert_fails(with_error(3e-12, name))
    assert f"/case/{name}[{position}]" in report
    assert "3e-12" in report and "1 of 5 arrays" in report


def test_an_error_within_the_tolerance_passes():
    assert_passes(with_error(5e-13))


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_the_tolerance_follows_the_scale_of_the_array(scale):
    case = Case.load("se_r")
    for name in ("table", *case.results()):
        case.arrays[name] *= scale
    assert_passes(case.save())
    assert_fails(with_error(1e-11, case=case))


def test_stored_zeros_match_only_zeros():
    case = Case.load("se_r")
    case.arrays["table"] *= 1e-30
    case.arrays.update({name: 0 * array for name, array in case.results().items()})
    assert "3 of 3 arrays" in assert_fails(case.save())


def test_the_tolerance_option_works_both_ways():
    path = with_error(1e-8)
    assert_passes(path, "--tolerance", "2e-8")
    assert_fails(path, "--tolerance", "5e-9", "--precision", "f32")


def test_float32_has_its_own_tolerance():
    assert_passes(with_error(5e-6), "--precision", "f32")
    assert_fails(with_error(4e-5), "--precision", "f32")


def test_a_float32_array_loosens_only_what_depends_on_it():
    case = Case.load()
    case.arrays["dy"] = case.arrays["dy"].astype("f4")
    case.arrays["dz_dy"] = case.arrays["dz_dy"].astype("f4")
    assert_passes(with_error(1e-6, "dy_dem", case))
    assert "1 of 5 arrays" in assert_fails(with_error(1e-6, "out", case))


def test_an_input_far_beyond_the_table_does_not_loosen_float32():
    case = Case.load("se_r")
    case.arrays["em"][0, 2] = 1e6
    assert_fails(with_error(4e-5, "dy_dem", case.without("out", "dz_dy")), "--precision", "f32")


def test_rounding_across_a_jump_of_the_table_is_a_mismatch():
    table = np.zeros((2, 1, 6))
    table[:, 0, 0] = [1, 2]
    arrays = {"table": table, "table_info": [0, 1, 2, 1, 1, -1], "em": [[1 - 1e-12]]}
    path = Case({**arrays, "out": [[[1.0]]]}, {"kind": "se_r"}).save()
    assert_passes(path)
    assert "computed 2  stored 1" in assert_fails(path, "--precision", "f32")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_stored_nan_or_infinity_fails_at_any_tolerance(value):
    case = Case.load()
    case.arrays["out"][1, 2, 3] = value
    assert "/case/out[1, 2, 3]" in assert_fails(case.save(), "--tolerance", "1e300")


def test_nan_fails_even_where_nan_is_stored():
    case = Case.load("se_r").without("dy", "dy_dem", "dz_dy_dem", "dz_dy")
    case.arrays["em"][1, 1] = case.arrays["out"][1, 1] = np.nan
    assert "NaN" in assert_fails(case.save())


def test_nan_fails_in_a_result_that_is_not_stored():
    case = Case.load("se_r").without("dy_dem")
    case.arrays["dy"][0, 1, 2] = np.nan
    assert "/case/dy_dem[0, 1]" in assert_fails(case.save())


def test_a_wrong_out_sum_fails():
    case = Case.load("se_r")
    case.arrays["out_sum"] = case.arrays.pop("out").sum(axis=1)
    assert_passes(case.save())
    assert "/case/out_sum" in assert_fails(with_error(1e-9, "out_sum", case))


def test_nothing_to_compare_fails():
    assert "nothing to compare" in assert_fails(Case.load().without(*RESULTS).save())
    assert "nothing to compare" in assert_fails(Case.load("se_r", "n0").save())
    h5py.File("empty.h5", "w").close()
    assert "nothing to compare" in assert_fails("empty.h5")


def test_results_that_are_not_stored_are_counted():
    assert "Computed but not stored: 1." in assert_passes(Case.load().without("dz_dy").save())


@pytest.mark.parametrize(
    ("removed", "result"),
    [
        (["dy"], "dy_dem_x"),
        (["dz_dy_dem_x", "dz_dy_dem", "dz_dy_dtwo"], "dz_dy"),
        (["two_embed", "dz_dy_dtwo"], "dy_dtwo"),
    ],
)
def test_a_stored_result_without_its_input_is_an_error(removed, result):
    done = dptab("check", Case.load().without(*removed).save())
    assert_one_error(done, f"in.h5: /case/{removed[0]}:", "missing", f"stored {result} ")


def test_a_stored_result_of_the_wrong_shape_is_an_error():
    case = Case.load()
    case.arrays["out"] = case.arrays["out"].transpose(0, 2, 1)
    assert_one_error(dptab("check", case.save()), "/case/out:", "(3, 4, 8)", "(3, 8, 4)")


def test_the_report_stays_short_and_shows_the_worst():
    with h5py.File("in.h5", "w") as file:
        for index in range(40):
            case = Case.load("se_r")
            case.arrays["out"][0, 0, 0] += 0.5 if index == 33 else 0.001
            case.store(file.create_group(f"c{index:02}"))
    report = assert_fails("in.h5")
    assert len(report.splitlines()) < 20
    assert "/c33/out[0, 0, 0]" in report and "40 of 120 arrays" in report
