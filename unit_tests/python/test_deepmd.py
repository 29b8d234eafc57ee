import os
import pickle
import subprocess
import sys

import ase
import dptab
import numpy as np
import pytest
from deepmd_calls import ANSWERS, CELLS, COORDS, MIXED, NAMES, TYPES, Calls, answers
from dptab.deepmd import DP, DeepEval, DeepPot, calc_model_devi
from numpy.testing import assert_allclose, assert_array_equal
from variants import MODEL, edit_document


@pytest.fixture(scope="module")
def calls():
    return Calls("dptab.deepmd")


@pytest.fixture
def pot(model):
    return DeepPot(model)


@pytest.mark.parametrize("name", NAMES)
def test_answers_as_deepmd_does(calls, name):
    with np.load(ANSWERS) as file:
        expected = {key: file[key] for key in file if key.startswith(f"{name}.")}
    found = answers(calls, name)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        assert (found[key].shape, found[key].dtype) == (values.shape, values.dtype), key
        if values.dtype.kind == "f":
            assert_allclose(found[key], values, rtol=0, atol=1e-6, err_msg=key)
        else:
            assert_array_equal(found[key], values, err_msg=key)


def test_a_bad_frame_is_an_error_only_if_no_frame_is_good(pot):
    coords = COORDS.copy()
    coords[1, 2, 0] = np.inf
    with pytest.warns(dptab.DptabWarning, match="frame 1: .*atom 2"):
        energy = pot.eval(coords, CELLS, TYPES)[0]
    with pytest.warns(dptab.DptabWarning, match="frame 1: .*atom 2"):
        table = calc_model_devi(coords, CELLS, TYPES, [pot, pot])
    assert_allclose(energy[::2], pot.eval(COORDS, CELLS, TYPES)[0][::2], rtol=1e-13)
    assert np.isnan(energy[1]) and np.isnan(table[1, 1:]).all() and not table[::2, 1:].any()
    with pytest.raises(ValueError, match="atom 2"):
        pot.eval(coords[1], CELLS[1], TYPES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"atom_types": TYPES[:4]}, r"\(frames, 4, 3\)"),
        ({"coords": COORDS.transpose(0, 2, 1)}, "coords must have shape"),
        ({"atom_types": MIXED}, "mixed_type=True"),
        ({"atom_types": MIXED[:2], "mixed_type": True}, "types has 2 frames"),
        ({"atom_types": np.add(TYPES, 0.5)}, "whole numbers"),
        ({"cells": CELLS[:2]}, "cells must have 3 x 3 or 3 x 3 x 3 values"),
        ({"fparam": [1]}, "takes no fparam"),
    ],
)
def test_arrays_that_do_not_fit_are_named(pot, change, message):
    with pytest.raises(ValueError, match=message):
        pot.eval(**{"coords": COORDS, "cells": CELLS, "atom_types": TYPES} | change)


def test_what_is_missing_says_so(pot):
    for name in ["eval_typeebd", "eval_fitting_last_layer", "get_model_def_script", "serialize"]:
        with pytest.raises(NotImplementedError, match=f"does not implement {name}"):
            getattr(pot, name)()
    with pytest.raises(NotImplementedError, match="spin"):
        pot.eval(COORDS, CELLS, TYPES, efield=None, spin=COORDS)
    with pytest.warns(dptab.DptabWarning, match="ignores device;"):
        DeepPot(pot.model, auto_batch_size=False, neighbor_list=None, device="cpu")


def test_the_deviation_file_is_appended_to_and_tried_first(pot, tmp_path):
    models = [pot, DeepEval(MODEL, precision="exact")]
    for _ in range(2):
        table = calc_model_devi(COORDS, CELLS, TYPES, models, tmp_path / "out")
    assert table[:, 4].all()
    assert_allclose(np.loadtxt(tmp_path / "out"), np.tile(table, (2, 1)), rtol=1e-6)
    assert not calc_model_devi(COORDS, CELLS, TYPES, [pot, pot], fname="")[:, 1:].any()
    with pytest.raises(FileNotFoundError):
        calc_model_devi(COORDS * np.nan, CELLS, TYPES, models, tmp_path / "absent/out")


def test_a_model_without_names_needs_a_type_dict(pot, tmp_path):
    path = edit_document(tmp_path / "a.dp", lambda root: root["model"].update(type_map=None))
    atoms = ase.Atoms(np.array(["S", "H"])[TYPES], COORDS[0], calculator=DP(path))
    assert atoms.calc.dp.get_type_map() == []
    with pytest.raises(ValueError, match=r"type_dict has no element \['H', 'S'\]"):
        atoms.get_forces()
    calculator = DP(atoms.calc.model, type_dict={"S": 0, "H": 1}, directory=tmp_path)
    atoms.calc = pickle.loads(pickle.dumps(calculator))
    assert_allclose(atoms.get_forces(), pot.eval(COORDS[0], None, TYPES)[1][0], rtol=0, atol=1e-10)


def test_the_calculator_tells_where_a_slab_differs_from_deepmds(model, recwarn):
    symbols = np.array(["O", "H"])[TYPES]
    atoms = ase.Atoms(symbols, COORDS[0], cell=[6, 6, 9.5], pbc=[1, 1, 0], calculator=DP(model))
    energy = atoms.get_potential_energy()
    assert not recwarn
    atoms.cell[2, 2] = 6
    with pytest.warns(dptab.DptabWarning, match="atoms.pbc"):
        assert_allclose(atoms.get_potential_energy(), energy, rtol=1e-13)


def test_only_the_calculator_needs_ase():
    script = "import sys, dptab.deepmd; assert not {'ase', 'matplotlib'} & set(sys.modules)"
    folders = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": folders}, check=True
    )
