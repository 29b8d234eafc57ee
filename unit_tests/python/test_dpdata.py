"""Nothing here imports the driver: dpdata must find it through the installed entry point."""

import dpdata
import numpy as np
import pytest
from dptab import plot
from numpy.testing import assert_allclose, assert_array_equal
from variants import MODEL, water

NAMES, POSITIONS, CELL = water()


def system_of(atoms, **more):
    """The elements are in another order than the model's, and one of them has no atom."""
    data = {
        "atom_names": ["H", "C", "O"],
        "atom_numbs": [2 * atoms // 3, 0, atoms // 3],
        "atom_types": np.where(NAMES[:atoms] == "O", 2, 0),
        "coords": np.array([POSITIONS[:atoms], 1.01 * POSITIONS[:atoms]]),
        "cells": np.array([CELL / 2, CELL / 1.9]),
        "orig": np.zeros(3),
    }
    return dpdata.System(data=data | more)


@pytest.mark.parametrize("nopbc", [False, True])
def test_predict_labels_a_system_and_keeps_its_order(model, nopbc):
    system = system_of(6, nopbc=nopbc)
    labelled = system.predict(model if nopbc else MODEL, driver="dptab")
    expected = model.evaluate(NAMES[:6], system["coords"][1], None if nopbc else system["cells"][1])
    for key, values in [
        ("energies", expected.energy),
        ("forces", expected.forces),
        ("virials", expected.virial),
    ]:
        assert_allclose(labelled[key][1], values, rtol=0, atol=1e-10)
    assert labelled["atom_names"] == ["H", "C", "O"] and "energies" not in system.data
    assert_array_equal(labelled["atom_types"], system["atom_types"])


def test_a_mixed_type_folder_can_be_labelled_and_plotted(model, tmp_path):
    dpdata.MultiSystems(system_of(3), system_of(6)).to("deepmd/npy/mixed", str(tmp_path))
    systems = dpdata.MultiSystems.from_file(str(tmp_path), fmt="deepmd/npy/mixed", labeled=False)
    labelled = systems.predict(model, driver="dptab")
    figure = plot.parity(labelled, labelled)
    counts = [axes.texts[0].get_text().splitlines()[-1] for axes in figure.axes]
    assert counts == ["4 values", "54 values", "36 values"]


def test_parameters_come_from_the_system(with_parameters):
    system = system_of(3, fparam=np.array([[1.0, 2], [3, 4]]), aparam=np.ones((2, 3, 1)))
    expected = with_parameters.evaluate(
        NAMES[:3], system["coords"][1], system["cells"][1], fparam=[3, 4], aparam=1
    )
    energies = system.predict(with_parameters, driver="dptab")["energies"]
    assert_allclose(energies[1], expected.energy, rtol=1e-13)


def test_an_element_that_the_model_lacks_is_named(model):
    system = system_of(3, atom_names=["H", "O", "N"])
    with pytest.raises(ValueError, match=r"no element \['N'\]"):
        system.predict(model, driver="dptab")
