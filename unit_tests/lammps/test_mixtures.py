"""Pair tables, linear models and tensor models under the pair style."""

import numpy as np
import pytest
from driver import WATER, Frame, assert_equal, error_of, run
from variants import ROOT

DATA = ROOT / "unit_tests/io/models/mixtures/data"
# So few molecules that no atom has more neighbours than `sel`. Their bonds are within the switch.
KEPT = np.arange(192) // 3 % 4 == 0
VAPOUR = Frame(WATER.types[KEPT], WATER.positions[KEPT], WATER.cell)


@pytest.mark.parametrize("ranks", [1, 2])
def test_zbl_conserves_energy(ranks):
    path = DATA / "expt_zbl_options.pte"
    commands = f"""pair_style dptab {path} fparam 0.5
        pair_coeff * * O H
        velocity all create 3000 1 loop geom
        timestep 0.00005
        fix 1 all nve"""
    start, end = (run(commands, VAPOUR, ranks, steps) for steps in (0, 300))
    assert_equal(end, VAPOUR, path=path, fparam=[0.5])
    assert abs(end.energy - start.energy) > 1
    assert abs(end.total_energy - start.total_energy) < 2e-3


def test_a_linear_model_on_two_ranks():
    path = DATA / "linear_options.pth"
    commands = f"pair_style dptab {path} fparam 0.5 1 aparam 2\npair_coeff * * O H"
    parameters = {"fparam": [0.5, 1], "aparam": np.full((48, 1), 2.0)}
    assert_equal(run(commands, VAPOUR, ranks=2), VAPOUR, path=path, **parameters)


def test_a_tensor_model_is_refused():
    commands = f"pair_style dptab {DATA / 'polar_full.pth'}\npair_coeff * * O H"
    assert "this is a polarizability model" in error_of(commands)
