import numpy as np
from driver import HEAT, WATER, run
from numpy.testing import assert_allclose
from variants import ROOT

MODEL = ROOT / "unit_tests/potential/cases/rand_attention_smooth.dp"
NVE = f"""
    pair_style dptab {MODEL}
    pair_coeff * * A B
    {HEAT}
    timestep 0.00025
    neigh_modify delay 0
    fix 1 all nve
"""
# Thin enough that no atom has more neighbours than the model's 24 slots.
THIN = WATER.deformed(1.25 * np.eye(3))


def test_smooth_attention_conserves_energy_on_one_and_two_ranks():
    start = run(NVE, THIN)
    one, two = [run(NVE, THIN, ranks=ranks, steps=60) for ranks in (1, 2)]
    for outcome in (one, two):
        drift = abs(outcome.total_energy - start.total_energy)
        assert drift < 1e-3 * abs(outcome.energy - start.energy)
    assert_allclose(two.forces, one.forces, rtol=0, atol=1e-9)
