"""The numbers that run writes and check accepts, on every built space."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    DATA,
    ENGINES,
    KINDS,
    RESULTS,
    Case,
    assert_close,
    assert_passes,
    assert_runs_to,
    dptab,
)

DEEPMD_FILES = [f"kernel_{kind}.h5" for kind in KINDS] + ["water_kernel_input.h5"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("precision", ["f64", "f32"])
@pytest.mark.parametrize("kind", KINDS)
def test_run_writes_every_result_under_the_same_name(kind, precision, engine):
    source = DATA / f"{kind}.h5"
    done = dptab("run", source, "-o", "out.h5", engine, "--precision", precision)
    assert (done.returncode, done.stderr) == (0, "")
    with h5py.File(source, "r") as cases, h5py.File("out.h5", "r") as out:
        assert out.attrs["dptab_format_version"] == 1
        assert set(out) == set(cases)
        for name, case in cases.items():
            stored = {key: case[key][()] for key in case if key in RESULTS}
            assert_close(out[name], stored, 1e-12 if precision == "f64" else 2e-5)
            assert out[name]["out"].dtype == ("f8" if precision == "f64" else "f4")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("path", sorted(DATA.glob("*.h5")), ids=lambda path: path.name)
def test_every_shipped_file_checks(path, engine):
    assert "not stored" not in assert_passes(path, engine)


@pytest.mark.skipif(not os.environ.get("DPTAB_REFERENCE_DIR"), reason="needs DPTAB_REFERENCE_DIR")
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("precision", ["f64", "f32"])
@pytest.mark.parametrize("name", DEEPMD_FILES)
def test_results_of_deepmd_kit(name, precision, engine):
    path = Path(os.environ["DPTAB_REFERENCE_DIR"]) / "kernels" / name
    with h5py.File(path, "r") as file:
        stored = sum(key in RESULTS | {"out_sum"} for case in file.values() for key in case)
    assert f"PASSED: {stored} arrays" in assert_passes(path, engine, "--precision", precision)


def test_run_never_reads_stored_results():
    case = Case.load()
    expected = case.results()
    case.arrays.update({name: np.zeros(2) for name in expected})
    case.save()
    assert_runs_to(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_forward_runs_alone(kind):
    case = Case.load(kind)
    case.without(*RESULTS, "dy", "dz_dy_dem_x", "dz_dy_dem", "dz_dy_dtwo").save()
    assert_runs_to({"out": case.arrays["out"]})


def test_grad_grad_runs_without_grad():
    case = Case.load()
    case.without(*RESULTS, "dy").save()
    assert_runs_to({name: case.arrays[name] for name in ("out", "dz_dy")})


@pytest.mark.parametrize("kind", ["se_t", "se_t_tebd"])
def test_angular_em_is_optional_and_unread(kind):
    case = Case.load(kind)
    case.without("em").save()
    assert_runs_to(case.results())
    case.arrays["em"] = np.full_like(case.arrays["em"], np.nan)
    case.save()
    assert_runs_to(case.results())


def test_out_sum_is_written_where_the_case_has_it():
    case = Case.load("se_r")
    sums = case.arrays["out"].sum(axis=1)
    case.arrays["out_sum"] = np.zeros_like(sums)
    case.save()
    assert_runs_to({**case.results(), "out_sum": sums})


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", KINDS)
def test_no_atoms(kind, engine):
    case = Case.load(kind)
    case.arrays.update({k: v[:0] for k, v in case.arrays.items() if not k.startswith("table")})
    case.save()
    assert_runs_to(case.results(), engine)


def test_run_warns_of_nan_results():
    case = Case.load("se_r")
    case.arrays["em"][1, 2] = np.nan
    done = dptab("run", case.save(), "-o", "out.h5")
    assert done.returncode == 0
    assert "warning: in.h5: /case/out: the result holds NaN, first at [1, 2, 0]" in done.stderr


def test_run_warns_of_a_stored_result_that_it_cannot_compute():
    done = dptab("run", Case.load("se_r").without("dy").save(), "-o", "out.h5")
    assert done.returncode == 0
    assert "warning: in.h5: /case/dy_dem: not computed, as the dataset dy" in done.stderr


def test_uneven_steps_run_with_a_warning():
    case = Case.load("se_r")
    case.arrays["table_info"][3] = 0.3
    done = dptab("run", case.save(), "-o", "out.h5")
    assert done.returncode == 0
    assert "warning: in.h5: /case/table_info: a step does not divide its zone" in done.stderr
