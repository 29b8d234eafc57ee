import shutil
from dataclasses import replace

import numpy as np
from driver import HEAT, STYLE, WATER, Outcome, assert_equal, expected, launch, observe, run
from numpy.testing import assert_allclose
from variants import ROOT

NVE = f"{STYLE}\n{HEAT}\nneighbor 0.5 bin\nneigh_modify delay 0\nfix 1 all nve"


def test_one_two_and_four_ranks_agree_after_100_steps():
    one, *others = [run(NVE, ranks=ranks, steps=100) for ranks in (1, 2, 4)]
    assert_equal(one, WATER)
    assert "Neighbor list builds = 0" not in one.output
    assert abs(one.total_energy - run(NVE).total_energy) < 0.05
    for other in others:
        assert_allclose(other.forces, one.forces, rtol=0, atol=1e-9)
        assert_allclose(other.energy, one.energy, rtol=1e-13)
        assert_allclose(other.pressure, one.pressure, rtol=0, atol=1e-5)


def test_a_barostat_changes_the_cell():
    outcome = run(f"{STYLE}\n{HEAT}\nfix 1 all npt temp 300 300 0.1 iso 1 1 0.1", steps=20)
    assert abs(outcome.length - WATER.cell[0, 0]) > 1e-4
    assert_equal(outcome, replace(WATER, cell=outcome.length * np.eye(3)))


def test_minimisation_lowers_the_energy():
    outcome = run(f"{STYLE}\nminimize 0 0 10 30\nreset_timestep 0")
    assert outcome.energy < expected(WATER).energy - 1
    assert_equal(outcome, WATER)


def test_atoms_come_and_go():
    frame = replace(WATER, cell=np.diag([16, 16, 40.0]))
    commands = f"""{NVE}
        region above block 2 14 2 14 18 30
        fix 2 all deposit 3 1 2 7 region above near 2
        run 4
        region corner block 0 5 0 5 0 5
        delete_atoms region corner
        print "left $(atoms)"
    """
    outcome = run(commands, frame, ranks=2, steps=4)
    left = int(outcome.output.split("left ")[1].split()[0])
    assert left < 192 and len(outcome.types) == left + 1
    assert_equal(outcome, frame)


def test_a_restart_continues_the_trajectory():
    whole = run(NVE, steps=10)
    run(f"{NVE}\nrun 5\nwrite_restart half\nreset_timestep 0")
    resume = "read_restart half\nreset_timestep 0\n{}\nfix 1 all nve" + observe(5)
    assert_allclose(Outcome(launch(resume.format(STYLE))).forces, whole.forces, rtol=0, atol=1e-10)
    assert "repeat pair_style" in launch(resume.format("pair_coeff * * O H")).stdout


def test_the_example_runs():
    shutil.copytree(ROOT / "examples/lammps", "examples/lammps")
    shutil.copytree(ROOT / "data", "data", ignore=shutil.ignore_patterns("*.h5"))
    process = launch("include examples/lammps/water.in", options=["-var", "steps", "20"])
    assert process.returncode == 0 and "for 20 steps with 192 atoms" in process.stdout
