import os
import subprocess
from dataclasses import replace

import h5py
import numpy as np
import pytest
from driver import (
    BAR,
    SHEARED,
    STYLE,
    TENSOR,
    WATER,
    Outcome,
    assert_equal,
    expected,
    launch,
    observe,
    run,
    script,
)
from numpy.testing import assert_allclose
from variants import FRAME, MODEL

PER_ATOM = """
    compute energy all pe/atom
    compute stress all stress/atom NULL virial
    compute centroid all centroid/stress/atom NULL virial
"""
# Every fifth molecule's hydrogen has a third type.
THREE_TYPES = replace(WATER, types=np.where(np.arange(192) % 15 == 1, 3, WATER.types))


def test_equals_the_command_line():
    subprocess.run([os.environ["DPTAB"], "eval", MODEL, FRAME, "-o", "out.h5"], check=True)
    outcome = run(STYLE)
    with h5py.File("out.h5") as file:
        (frame,) = file.values()
        pressure = frame["virial"][()][TENSOR][:6] * BAR / np.linalg.det(WATER.cell)
        assert_allclose(outcome.energy, frame["energy"][()], rtol=1e-13)
        assert_allclose(outcome.forces, frame["force"], rtol=0, atol=1e-10)
        assert_allclose(outcome.pressure, pressure, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("ranks", "before"), [(1, ""), (2, ""), (2, "newton off"), (4, "newton off\ncomm_style tiled")]
)
def test_terms_of_each_atom_in_a_sheared_cell(ranks, before):
    columns = "c_energy c_stress[*] c_centroid[*]"
    outcome = run(STYLE + PER_ATOM, SHEARED, ranks, columns=columns, before=before)
    results = assert_equal(outcome, SHEARED)
    energy, stress, centroid = np.hsplit(outcome.columns, [1, 7])
    assert_allclose(energy[:, 0], results.atom_energy, rtol=1e-13)
    assert_allclose(-centroid / BAR, results.atom_virial[:, *TENSOR], rtol=0, atol=1e-10)
    assert_allclose(stress, centroid[:, :6], rtol=0, atol=1e-6)
    assert_allclose(-stress.sum(axis=0) / np.linalg.det(SHEARED.cell), outcome.pressure, atol=1e-6)


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (replace(WATER, types=3 - WATER.types), "H O"),
        (THREE_TYPES, "O H H"),
        (THREE_TYPES, "O H NULL"),
    ],
)
def test_types_map_by_name(frame, names):
    outcome = run(f"pair_style dptab {MODEL}\npair_coeff * * {names}", frame)
    assert_equal(outcome, frame, names=names.split())
    assert "style dptab:" not in outcome.output


@pytest.mark.parametrize("names", ["", "O H"])
def test_types_without_a_name_are_left_out_with_a_warning(names):
    outcome = run(f"pair_style dptab {MODEL}\npair_coeff * * {names}", THREE_TYPES)
    assert_equal(outcome, THREE_TYPES, names=["O", "H", "NULL"])
    assert "taken as: O H NULL" in outcome.output


@pytest.mark.parametrize(
    ("units", "angstrom", "electronvolt", "bar"),
    [
        ("real", 1, 23.060548, 1 / 1.01325),
        ("si", 1e-10, 1.602177e-19, 1e5),
        ("cgs", 1e-8, 1.602177e-12, 1e6),
        ("electron", 1.88972612, 0.03674932, 1e5),
        ("micro", 1e-4, 1.602177e-4, 1e2),
        ("nano", 0.1, 160.2177, 0.1),
    ],
)
def test_units_give_the_same_physics(units, angstrom, electronvolt, bar):
    frame = WATER.deformed(angstrom * np.eye(3))
    outcome = run(f"{STYLE}\nneighbor {angstrom} bin", frame, units=units)
    results = expected(WATER)
    pressure = results.virial[TENSOR][:6] * BAR / np.linalg.det(WATER.cell)
    # LAMMPS' constants have about seven digits.
    assert_allclose(outcome.energy / electronvolt, results.energy, rtol=1e-6)
    assert_allclose(outcome.forces * angstrom / electronvolt, results.forces, rtol=1e-6, atol=1e-9)
    assert_allclose(outcome.pressure / bar, pressure, rtol=2e-6)


def test_a_type_changes_under_a_standing_list():
    cluster = replace(THREE_TYPES, positions=WATER.positions + 20, cell=60 * np.eye(3))
    commands = f"pair_style dptab {MODEL}\npair_coeff * * O H NULL" + observe(2)
    commands = commands.replace("run 2", 'run 2 pre no every 1 "set atom 2 type 2"')
    outcome = Outcome(launch(script(commands, cluster)))
    assert (cluster.types[1], outcome.types[1]) == (3, 2)
    assert_equal(outcome, cluster, names=["O", "H", "NULL"])


def test_ranks_without_atoms():
    molecule = replace(WATER, types=WATER.types[:3], cell=60 * np.eye(3))
    molecule.positions = WATER.positions[:3] + 10
    assert_equal(run(f"{STYLE}\nfix 1 all nve", molecule, ranks=4, steps=2), molecule)


@pytest.mark.parametrize(
    ("style", "others"),
    [("hybrid/overlay", "pair_coeff * * soft 1"), ("hybrid", "pair_coeff * 3 soft 1")],
)
def test_adds_to_another_style(style, others):
    soft = run(f"pair_style soft 2\npair_coeff * * 0\n{others.replace('soft', '')}", THREE_TYPES)
    commands = f"pair_style {style} dptab {MODEL} soft 2\npair_coeff * * dptab O H NULL\n{others}"
    outcome = run(commands, THREE_TYPES, ranks=2)
    assert soft.energy > 1
    outcome.energy -= soft.energy
    outcome.forces -= soft.forces
    outcome.pressure -= soft.pressure
    assert_equal(outcome, THREE_TYPES, names=["O", "H", "NULL"])


def test_fix_adapt_scales_everything():
    commands = f"{STYLE}\nvariable s equal 1-step/4\nfix 1 all adapt 1 pair dptab scale * * v_s"
    outcome = run(commands + PER_ATOM, steps=3, columns="c_energy")
    assert_equal(outcome, WATER, scale=0.25)
    assert_allclose(outcome.columns.sum(), outcome.energy, rtol=1e-13)


@pytest.mark.parametrize(
    ("keywords", "least", "most"),
    [("exact", 1e-13, 1e-6), ("precision mixed", 1e-7, 1e-3), ("tolerance 1e-3", 1e-6, 1e-3)],
)
def test_keywords_of_accuracy(keywords, least, most):
    outcome = run(f"pair_style dptab {MODEL} {keywords}\npair_coeff * * O H")
    assert least < np.abs(outcome.forces - expected(WATER).forces).max() < most


def test_too_many_neighbours_give_one_warning():
    outcome = run(STYLE, WATER.deformed(0.8 * np.eye(3)), ranks=2, steps=3)
    assert outcome.output.count("more neighbours than the model's sel") == 1


def test_a_second_pair_coeff_replaces_the_types():
    outcome = run(f"pair_style dptab {MODEL}\npair_coeff * * H O\nrun 0\npair_coeff * * O H")
    assert_equal(outcome, WATER)
