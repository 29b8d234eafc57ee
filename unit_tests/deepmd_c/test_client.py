"""A program that links our libdeepmd_c.so."""

import os
import re

import h5py
import numpy as np
import pytest
from answers import Answers, exported, run
from numpy.testing import assert_allclose, assert_array_equal
from variants import MODEL, ROOT, edit_document, write_variant

TYPES = np.array([0, 1, 1] * 4)
FPARAM = [[0.5, 1.5], [-1, 0.25]]
APARAM = 0.1 * np.arange(24).reshape(2, 12)
WIDTHS = {"forces": 3, "energies": 1, "virials": 9}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return [write_variant(folder / f"{seed}.dp", seed, fparams=2, aparams=1) for seed in (1, 2)]


@pytest.fixture(scope="module")
def answers(models):
    return Answers("more", *models, DPTAB_PRECISION="exact")


@pytest.fixture
def expected(answers, tmp_path):
    """Energy and forces of one of the client's frames, from `dptab eval`."""

    def evaluate(model, frame=0, periodic=True, hidden=None, types=TYPES):
        seen = [atom for atom in range(12) if atom != hidden]
        positions = answers.numbers("positions", 2, 12, 3)[frame]
        cell = " ".join(map(str, answers.numbers("cells", 2, 9)[frame]))
        header = f'Lattice="{cell}" ' if periodic else 'pbc="F F F" '
        header += 'Properties=species:S:1:pos:R:3:aparam:R:1 fparam="{} {}"'.format(*FPARAM[frame])
        rows = [["OH"[types[atom]], *positions[atom], APARAM[frame, atom]] for atom in seen]
        lines = [str(len(seen)), header, *(" ".join(map(str, row)) for row in rows), ""]
        (tmp_path / "in.xyz").write_text("\n".join(lines))
        output = tmp_path / "out.h5"
        output.unlink(missing_ok=True)
        done = run(os.environ["DPTAB"], "eval", "--exact", model, tmp_path / "in.xyz", "-o", output)
        assert done.returncode == 0, done.stderr
        forces = np.zeros((12, 3))
        with h5py.File(output) as file:
            (results,) = file.values()
            forces[seen] = results["force"][()]
            return results["energy"][()], forces

    return evaluate


def assert_equal_results(answers, name, parts, expected):
    """Adds the forces on ghosts to their owners."""
    energies, forces = zip(*expected, strict=True)
    assert_allclose(answers.numbers(f"{name}.energy"), np.ravel(energies), rtol=1e-13)
    owned = answers.numbers(f"{name}.forces", parts, -1, 12, 3).sum(axis=1)
    assert np.abs(owned).max() > 0.1
    assert_allclose(owned, forces, rtol=0, atol=1e-11)


def test_the_model_is_described(answers):
    assert (answers["facts"], answers["type_map"]) == ("6 2 2 1", "O H")
    assert answers["selection"] == "3 1 -1 2 3 7"


def test_one_line_says_who_computes(answers):
    line, *warnings = answers.messages
    assert line.startswith("dptab: ") and "in place of DeePMD-kit" in line and "exact" in line
    # The second frame, which is computed twice, has a short bond.
    assert ["closer than any pair in training" in each for each in warnings] == [True]


def test_frames_have_their_own_cells_parameters_and_types(answers, models, expected):
    assert_equal_results(answers, "frames", 2, [expected(models[0], frame) for frame in (0, 1)])
    assert_equal_results(answers, "cluster", 1, [expected(models[0], periodic=False)])
    changed = np.where(np.arange(12) == 4, 0, TYPES)
    mixed = [expected(models[0], hidden=4), expected(models[0], 1, types=changed)]
    assert_equal_results(answers, "mixed_types", 2, mixed)


def test_a_masked_list_in_any_order_equals_the_cell(answers):
    assert np.abs(answers.numbers("listed.forces", 36, 3)[12:]).max() > 0.01
    assert not answers.numbers("listed.energies")[12:].any()
    for part, width in WIDTHS.items():
        owned = answers.numbers(f"listed.{part}", 3, 12, width).sum(axis=0)
        assert_allclose(owned, answers.numbers(f"frames.{part}", 2, 12, width)[0], atol=1e-11)
    virial = answers.numbers("frames.virial", 2, 9)[0]
    assert_allclose(answers.numbers("listed.virial"), virial, atol=1e-11)
    assert_allclose(answers.numbers("listed.virials", 36, 9).sum(axis=0), virial, atol=1e-11)


def test_an_old_list_is_not_read_again_but_new_types_count(answers, models, expected):
    assert_array_equal(answers.numbers("old_list.forces"), answers.numbers("listed.forces"))
    assert_equal_results(answers, "virtual", 1, [expected(models[0], hidden=4)])


def test_several_models_answer_one_after_the_other(answers, models, expected):
    each = [expected(model) for model in models]
    assert_equal_results(answers, "models", 2, each)
    assert_equal_results(answers, "models_listed", 2, each)


def test_float_is_double_rounded(answers):
    for name, exact in [("float", "frames"), ("float_listed", "listed")]:
        forces = answers.numbers(f"{name}.forces")
        assert_allclose(forces, answers.numbers(f"{exact}.forces")[: len(forces)], atol=1e-4)


def test_errors_come_through_the_interface(models):
    answers = Answers("errors", MODEL, models[0], DPTAB_PRECISION="exact")
    for name, text in [
        ("absent", "absent.pb"),
        ("spin", "DeepSpin"),
        ("tensor", "DeepTensor needs a dipole"),
        ("dplr", "DPLR"),
        ("unlike", "other numbers of fparam"),
        ("unread", "absent.pb: No such file"),
        ("lacking", "ilist lacks atom 10"),
        ("twice", "atom 3 twice"),
    ]:
        assert text in answers[name]
    assert int(answers["unread_size"]) == -len(answers["unread"])
    assert np.isnan(answers.numbers("spoilt")).all()
    assert "an atom has type 2" in answers.messages[-1]
    assert np.isfinite(answers.numbers("after_errors.forces")).all()
    assert answers.numbers("no_atoms.energy") == 0


def test_the_environment_sets_precision_and_names(tmp_path):
    def forces(**environment):
        return Answers("results", MODEL, MODEL, **environment).numbers("listed.forces")

    exact = forces(DPTAB_PRECISION="exact")
    assert 0 < np.abs(forces() - exact).max() < 1e-6
    assert (
        1e-7 < np.abs(forces(DPTAB_PRECISION="mixed", DPTAB_TOLERANCE="1e-3") - exact).max() < 1e-2
    )

    path = edit_document(tmp_path / "a.dp", lambda root: root["model"].update(type_map=None))
    for given, told in [("", ""), ("O,H", "O H")]:
        answers = Answers("results", path, path, DPTAB_PRECISION="exact", DPTAB_TYPE_MAP=given)
        assert answers["type_map"] == told


@pytest.mark.parametrize(
    ("name", "value"),
    [("PRECISION", "half"), ("TOLERANCE", "1e-3x"), ("TOLERANCE", "-1"), ("SPACE", "tpu")],
)
def test_a_bad_variable_is_refused(name, value):
    environment = {"DPTAB_PRECISION": "exact", f"DPTAB_{name}": value}
    done = run(os.environ["DEEPMD_CLIENT"], "results", MODEL, MODEL, **environment)
    assert done.returncode == 3 and f'"{value}"' in done.stderr


@pytest.mark.parametrize(
    ("variables", "spins"),
    [({}, 3000), ({"GOMP_SPINCOUNT": "7"}, 7), ({"OMP_WAIT_POLICY": "passive"}, 0)],
)
def test_waiting_threads_soon_give_up_their_core(variables, spins):
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":help=1"
    shown = {"OMP_DISPLAY_ENV": "verbose", "DPTAB_PRECISION": "exact", "ASAN_OPTIONS": sanitizer}
    answers = Answers("results", MODEL, MODEL, **shown, **variables)
    told = [line.split("'")[1] for line in answers.messages if "GOMP_SPINCOUNT" in line]
    if not told or any("AddressSanitizer" in line for line in answers.messages):
        pytest.skip("needs GCC's OpenMP and no sanitizer")
    assert told == [str(spins)]


def test_it_exports_the_whole_interface_and_nothing_else():
    names = exported(os.environ["DEEPMD_C"])
    assert len({name for name in names if name.startswith("DP_")}) == 166  # as in DeePMD-kit 3.2.0
    assert not {name for name in names if not name.startswith(("DP_", "_"))}


def test_our_own_c_library_exports_its_header_and_nothing_else():
    declared = re.findall(r"(dptab_\w+)\(", (ROOT / "include/dptab/c_api/dptab.h").read_text())
    names = {name for name in exported(os.environ["DPTAB_LIBRARY"]) if not name.startswith("__")}
    assert names - {"_init", "_fini", "_end", "_edata"} == set(declared)


def test_tensors(tmp_path):
    model = ROOT / "unit_tests/io/models/mixtures/data/polar_full.pth"
    answers = Answers("tensors", model, model)
    names = ["OHB"[kind] for kind in np.where(np.arange(12) == 4, 2, TYPES)]
    rows = zip(names, *answers.numbers("positions", 12, 3).T, strict=True)
    lines = ["12", f'Lattice="{answers["cells"]}"', *("{} {} {} {}".format(*row) for row in rows)]
    (tmp_path / "in.xyz").write_text("\n".join([*lines, ""]))
    done = run(os.environ["DPTAB"], "eval", model, tmp_path / "in.xyz", "-o", tmp_path / "out.h5")
    assert done.returncode == 0, done.stderr
    with h5py.File(tmp_path / "out.h5") as file:
        (results,) = file.values()
        selected = np.delete(results["atom_tensor"][()], 4, axis=0).reshape(11, 9)

    assert answers["facts"] == "9 2 1"
    assert_allclose(answers.numbers("listed.tensors", 11, 9), selected, rtol=0, atol=1e-12)
    assert_allclose(answers.numbers("listed.sum"), selected.sum(axis=0), rtol=0, atol=1e-11)
    assert_allclose(answers.numbers("float.tensors", 11, 9), selected, rtol=0, atol=1e-4)
    assert np.isnan(answers.numbers("listed.derivatives")).all()
    assert sum("are NaN" in line for line in answers.messages) == 1
    assert "derivatives of a tensor by position" in answers["derivatives"]
    assert "this is a polarizability model" in answers["as_energy"]
