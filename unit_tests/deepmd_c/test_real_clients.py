"""DeePMD-kit's own clients give the same with our library as with theirs.

DPTAB_PEER names a virtual environment with deepmd-kit[cpu,lmp]. DPTAB_PEER_TOOLS names one
with ipi and dpgen, if that is another.
"""

import json
import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from answers import Answers, exported
from numpy.testing import assert_allclose
from variants import water, write_variant

pytestmark = pytest.mark.skipif("DPTAB_PEER" not in os.environ, reason="needs DPTAB_PEER")
PEER = Path(os.environ.get("DPTAB_PEER", ""), "bin")
TOOLS = Path(os.environ.get("DPTAB_PEER_TOOLS", PEER.parent), "bin")
EXEC = [os.environ["DPTAB"], "exec", "--"]
EXACT = {"DPTAB_PRECISION": "exact"}
SCRIPT = """
units metal
boundary p p p
read_data conf.lmp
mass 1 16
mass 2 2
atom_modify sort 4 2.0
neighbor 1.0 bin
neigh_modify every 4 delay 0 check no
pair_style deepmd {models} out_freq 3 out_file deviation atomic
pair_coeff * * O H
compute energy all pe/atom
compute virial all centroid/stress/atom NULL virial
velocity all create 300 1 loop geom
fix 1 all npt temp 300 300 0.1 tri 1 1 0.5
timestep 0.0005
variable energy equal pe
variable pressure equal press
variable tilt equal xy
fix 2 all print 1 "${{energy}} ${{pressure}} ${{tilt}}" file thermo screen no
dump 1 all custom 9 dump id x y z fx fy fz c_energy c_virial[*]
dump_modify 1 sort id format float %.15g
run 9
"""


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    """Converts the models, and learns what `lmp` adds to the environment; imports are slow."""
    folder = tmp_path_factory.mktemp("peer")
    for seed in range(4):
        write_variant(folder / f"{seed}.dp", seed)
        if seed < 2:
            write_variant(folder / f"parameters{seed}.dp", seed, fparams=2, aparams=1)
    script = """if True:
        import json, os, pathlib
        import deepmd.lmp, lammps.executable
        from deepmd.entrypoints.convert_backend import convert_backend
        for source in pathlib.Path().glob("*.dp"):
            convert_backend(INPUT=str(source), OUTPUT=str(source.with_suffix(".pb")))
        found = {name: os.environ[name] for name in ["LD_LIBRARY_PATH", "LAMMPS_PLUGIN_PATH"]}
        folders = [deepmd.lmp.get_op_dir(), lammps.executable.ROOT_DIR]
        pathlib.Path("found.json").write_text(json.dumps([found, *folders]))
    """
    subprocess.run([PEER / "python", "-c", script], cwd=folder, check=True)
    environment, deepmd, lammps = json.loads((folder / "found.json").read_text())
    return SimpleNamespace(
        folder=folder, environment=environment, lib=Path(deepmd), lmp=Path(lammps, "lmp")
    )


def run_lammps(folder, script, command, environment):
    names, positions, cell = water()
    tilts = np.array([[1, 0, 0], [0.04, 1, 0], [-0.03, 0.02, 1]])
    cell, positions = cell @ tilts, positions @ tilts
    lines = ["water", "", f"{len(names)} atoms", "2 atom types"]
    lines += [f"0 {cell[i, i]} {axis}lo {axis}hi" for i, axis in enumerate("xyz")]
    lines += [f"{cell[1, 0]} {cell[2, 0]} {cell[2, 1]} xy xz yz", "", "Atoms", ""]
    for index, (name, (x, y, z)) in enumerate(zip(names, positions, strict=True)):
        lines.append(f"{index + 1} {1 + (name == 'H')} {x} {y} {z}")
    folder.mkdir()
    (folder / "conf.lmp").write_text("\n".join([*lines, ""]))
    (folder / "in.lammps").write_text(script)
    done = subprocess.run(
        [*command, "-in", "in.lammps"],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    is_ours = "exec" in command
    assert done.stderr.count("in place of DeePMD-kit") == is_ours
    assert "no model" not in done.stderr
    return folder


def models_of(peer):
    return [str(peer.folder / f"{seed}.pb") for seed in range(4)]


def test_every_function_of_theirs_is_ours(peer):
    theirs = {name for name in exported(peer.lib / "libdeepmd_c.so") if name.startswith("DP_")}
    assert theirs and not theirs - exported(os.environ["DEEPMD_C"])


def test_the_c_client(peer):
    models = [peer.folder / f"parameters{seed}.pb" for seed in range(2)]
    theirs = Answers("results", *models, **peer.environment)
    ours = Answers("results", *models, before=EXEC, **peer.environment, **EXACT)
    assert not any("dptab" in line for line in theirs.messages)
    assert ours.pop("type_map") == theirs["type_map"]
    for name in ours:
        tolerance = 1e-4 if "float" in name else 1e-9
        assert_allclose(ours.numbers(name), theirs.numbers(name), 0, tolerance, err_msg=name)


def test_lammps_with_four_models_under_pressure(peer, tmp_path):
    script = SCRIPT.format(models=" ".join(models_of(peer)))
    theirs = run_lammps(tmp_path / "theirs", script, [peer.lmp], peer.environment)
    two_ranks = [PEER / "mpirun", "-n", "2"]
    for name, command, environment, force_error in [
        ("as_users_do", [*EXEC, PEER / "lmp"], {}, 2e-6),
        ("before_mpirun", [*EXEC, *two_ranks, peer.lmp], peer.environment | EXACT, 1e-9),
        ("after_mpirun", [*two_ranks, *EXEC, peer.lmp], peer.environment, 2e-6),
    ]:
        ours = run_lammps(tmp_path / name, script, command, environment)

        def compare(file, columns, absolute, relative=0.0, ours=ours, **options):
            tables = [np.loadtxt(each / file, **options)[:, columns] for each in (ours, theirs)]
            assert_allclose(*tables, relative, absolute, err_msg=f"{ours.name}: {file}")

        last_step = {"skiprows": 2 * 9 + 192}
        compare("dump", slice(0, 8), force_error, **last_step)
        # A virial is a sum of force times distance, and 1 eV is 1.6e6 bar times a cubic Å.
        compare("dump", slice(8, None), 10 * force_error * 1.6e6, **last_step)
        compare("thermo", [0, 2], 10 * force_error)
        compare("thermo", [1], 1e4 * force_error)
        # The file has seven digits.
        compare("deviation", slice(None), force_error, relative=2e-6)
        assert np.loadtxt(ours / "deviation").shape == (4, 7 + 192)


@pytest.mark.skipif(not os.environ.get("DPTAB_REFERENCE_DIR"), reason="needs DPTAB_REFERENCE_DIR")
def test_compute_deeptensor_atom(peer, tmp_path):
    model = Path(os.environ["DPTAB_REFERENCE_DIR"], "native/models/tf_polar.pb").resolve()
    script = f"""
        units metal
        read_data conf.lmp
        mass * 1
        pair_style zero 6
        pair_coeff * *
        compute tensor all deeptensor/atom {model}
        dump 1 all custom 1 dump id c_tensor[*]
        dump_modify 1 sort id format float %.15g
        run 0
    """
    tables = []
    for name, before in [("theirs", []), ("ours", [PEER / "mpirun", "-n", "2", *EXEC])]:
        folder = run_lammps(tmp_path / name, script, [*before, peer.lmp], peer.environment)
        tables.append(np.loadtxt(folder / "dump", skiprows=9))
    assert tables[0].shape == (192, 10)
    assert_allclose(*tables, rtol=0, atol=1e-6)


def test_an_exploration_of_dpgen(peer, tmp_path):
    generate = f"""if True:
        from dpgen.generator.lib.lammps import make_lammps_input
        print(make_lammps_input(
            "npt", "conf.lmp", {models_of(peer)}, 10, 0.0005, None, 5, [16, 2], 330,
            {{"type_map": ["O", "H"]}}, pres=1.0, deepmd_version="3.2.0",
        ).replace("traj/", "") + "\\n")
    """
    script = subprocess.check_output([TOOLS / "python", "-c", generate], cwd=tmp_path, text=True)
    deviations = []
    for name, before in [("theirs", []), ("ours", EXEC)]:
        command = [*before, peer.lmp, "-v", "restart", "0"]
        folder = run_lammps(tmp_path / name, script, command, peer.environment)
        deviations.append(np.loadtxt(folder / "model_devi.out"))
    assert deviations[0].shape == (3, 7)
    assert_allclose(*deviations, rtol=2e-6, atol=2e-6)


def run_ipi(folder, peer, before):
    names, positions, cell = water()
    address = f"dptab_test_{os.getpid()}_{folder.name}"
    folder.mkdir()
    header = "# CELL(abcABC): {} {} {} 90 90 90 positions{{angstrom}} cell{{angstrom}}"
    rows = [f"{name} {x} {y} {z}" for name, (x, y, z) in zip(names, positions, strict=True)]
    (folder / "water.xyz").write_text(
        "\n".join(["192", header.format(*cell.diagonal()), *rows, ""])
    )
    (folder / "input.xml").write_text(f"""<simulation verbosity="low">
      <output prefix="run">
        <properties filename="out">[ potential{{electronvolt}}, pressure_md{{bar}} ]</properties>
      </output>
      <total_steps>5</total_steps> <prng><seed>1</seed></prng>
      <ffsocket mode="unix" name="dp"><address>{address}</address></ffsocket>
      <system>
        <initialize nbeads="2">
          <file mode="xyz">water.xyz</file>
          <velocities mode="thermal" units="kelvin">300</velocities>
        </initialize>
        <forces><force forcefield="dp"/></forces>
        <motion mode="dynamics">
          <dynamics mode="nve"><timestep units="femtosecond">0.25</timestep></dynamics>
        </motion>
        <ensemble><temperature units="kelvin">300</temperature></ensemble>
      </system>
    </simulation>""")
    settings = {"verbose": False, "use_unix": True, "port": 0, "host": address}
    settings |= {"graph_file": models_of(peer)[0], "coord_file": "water.xyz"}
    (folder / "driver.json").write_text(json.dumps(settings | {"atom_type": {"O": 0, "H": 1}}))

    with subprocess.Popen([TOOLS / "i-pi", "input.xml"], cwd=folder) as server:
        try:
            while not Path(f"/tmp/ipi_{address}").exists():
                assert server.poll() is None
                time.sleep(0.1)
            driver = subprocess.run(
                [*before, peer.lib / "dp_ipi", "driver.json"],
                cwd=folder,
                env=os.environ | peer.environment,
                capture_output=True,
                text=True,
                timeout=600,
            )
            assert ("in place of DeePMD-kit" in driver.stderr) == bool(before), driver.stderr
            server.wait(120)
        finally:
            server.terminate()
    return np.loadtxt(folder / "run.out")


def test_ipi(peer, tmp_path):
    theirs, ours = run_ipi(tmp_path / "theirs", peer, []), run_ipi(tmp_path / "ours", peer, EXEC)
    assert theirs.shape == (6, 2) and np.ptp(theirs[:, 0]) > 0.01
    assert_allclose(ours[:, 0], theirs[:, 0], rtol=2e-8)  # i-PI prints nine digits.
    assert_allclose(ours[:, 1], theirs[:, 1], rtol=0, atol=0.02)
