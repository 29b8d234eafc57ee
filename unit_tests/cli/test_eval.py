"""The options, results, messages and output of `dptab eval`."""

import os
import re
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from frames import (
    BOX,
    COLUMNS,
    LATTICE,
    POSITIONS,
    TYPES,
    assert_eval_refused,
    assert_near,
    evaluate,
    evaluate_one,
    frame_group,
    rmse,
    run_eval,
    save_text,
    save_tree,
    system,
    xyz,
)
from harness import DATA, PROGRAM, SPACES, assert_one_error, dptab
from models import Builder, atom_energies, save_model

pytestmark = pytest.mark.usefixtures("small_model")


def test_water_box():
    done = run_eval(DATA / "water_small.dp", DATA / "water.xyz")
    assert (done.returncode, done.stderr) == (0, "")
    energy, force, atoms, pbc, _ = done.stdout.splitlines()[1].split()
    # The training data has -156 eV per atom, and thermal forces of a few eV/Å.
    assert -156.1 < float(energy) / 192 < -155.8 and 0.5 < float(force) < 5
    assert (atoms, pbc) == ("192", "TTT") and "RMSE" not in done.stdout


@pytest.mark.parametrize("space", SPACES)
def test_tables_stay_near_the_networks(space):
    exact = evaluate_one(save_text(xyz()))["force"]
    for options, bound in ([], 1e-6), (["--tolerance=1e-9"], 1e-9), (["--precision=mixed"], 1e-4):
        force = evaluate_one("in.xyz", "--space", space, *options, exact=False)["force"]
        assert_near(force, exact, bound)
        assert (force != exact).any()


def test_a_model_without_tables_says_so():
    save_model(Builder("relu").model())
    result = evaluate_one(save_text(xyz()), exact=False, says="note: evaluating the networks")
    assert_near(result["force"], evaluate_one("in.xyz")["force"])


def test_rmse_is_over_all_frames_and_components():
    ours = evaluate_one(save_tree(frame_group()))
    pair = evaluate_one(save_tree(frame_group(coord=POSITIONS[:2], type=TYPES[:2], box=None)))
    tree = {
        **system(
            "five",
            energy=[ours["energy"] + 5],
            force=[ours["force"].ravel() + 2],
            virial=[ours["virial"].ravel() - 10],
        ),
        **frame_group("two", coord=POSITIONS[:2], type=TYPES[:2], box=None),
        "two/energy": pair["energy"] - 4,
        "two/force": pair["force"] + 1,
        "two/virial": np.ones((3, 3)),
        **frame_group("unlabelled"),
    }
    assert rmse(run_eval("model.dp", save_tree(tree), "--exact")) == pytest.approx(
        {
            "Energy RMSE": np.sqrt((25 + 16) / 2),
            "Energy RMSE/Natoms": np.sqrt((1 + 4) / 2),
            "Force  RMSE": np.sqrt((15 * 4 + 6) / 21),
            "Virial RMSE": 10,
            "Virial RMSE/Natoms": 2,
        },
        rel=1e-6,
    )


def test_xyz_output_has_every_bit_in_the_order_of_ase():
    ours = evaluate_one(save_text(xyz()), "--atom-virial")
    assert_near(ours["atom_virial"].sum(0), ours["virial"].ravel(), 1e-10)
    run_eval("model.dp", "in.xyz", "-o", "out.xyz", "--exact", "--atom-virial")
    count, header, *rows = Path("out.xyz").read_text().splitlines()
    keys = dict(word.split("=") for word in shlex.split(header))
    assert keys["Properties"] == "species:S:1:pos:R:3:forces:R:3:energies:R:1:atom_virial:R:9"
    assert (count, keys["pbc"], keys["dptab_format_version"]) == ("5", "T T T", "1")
    assert float(keys["energy"]) == ours["energy"]
    virial, stress = (
        np.array(keys[k].split(), float).reshape(3, 3).T for k in ("virial", "stress")
    )
    np.testing.assert_array_equal(virial, ours["virial"])
    assert_near(stress, -virial / np.linalg.det(BOX))
    np.testing.assert_array_equal(
        np.loadtxt(rows, usecols=range(1, 17)),
        np.column_stack([ours[k] for k in ("coord", "force", "atom_energy", "atom_virial")]),
    )


@pytest.mark.parametrize(("words", "copies"), [(["2"], 8), (["2", "1", "3"], 6), (["1,2,1"], 2)])
def test_replicate(words, copies):
    one = evaluate_one(save_text(xyz()))
    many = evaluate_one("in.xyz", "--replicate", *words)
    assert_near(many["force"], np.tile(one["force"], (copies, 1)), 1e-10)
    assert_near(many["energy"], copies * one["energy"])


def test_lists_of_values_may_come_before_the_files():
    done = run_eval("--replicate", "2", "model.dp", save_text(xyz()))
    assert done.returncode == 0 and "1 frame with 40 atoms" in done.stdout


def test_parameters_from_frames_options_and_the_model():
    root = Builder().model(fparams=2, aparams=1)
    save_model(root)

    def assert_uses(fparam, aparam, frames, *options):
        expected = atom_energies(root, TYPES, POSITIONS, fparam, aparam)
        assert_near(evaluate_one(frames, *options)["atom_energy"], expected)

    fparam, aparam = [0.5, -2], POSITIONS[:, :1]
    text = xyz(f'{COLUMNS}:aparam:R:1 fparam="0.5 -2"', "{s} {x} {y} {z} {x}")
    assert_uses(fparam, aparam, save_text(text))
    as_ase = f'pbc="F F F" fparam="_JSON {fparam}" aparam="_JSON {aparam.tolist()}"'
    assert_uses(fparam, aparam, save_text(xyz(as_ase)))
    assert_uses(fparam, [[4]] * 5, save_text(xyz('pbc=F fparam="0.5 -2" aparam=4')))
    tree = frame_group(box=None, aparam=aparam)
    assert_uses(fparam, aparam, save_tree({**tree, "a@fparam": fparam}))
    assert_eval_refused(save_tree({**tree, "a/fparams": fparam}), "/a/fparams", "make it fparam")
    assert_uses(fparam, aparam, save_tree({**system(fparam=[fparam], aparam=aparam.T), "nopbc": 1}))
    assert_uses(fparam, aparam, save_tree(frame_group(box=None, fparam=fparam, aparam=aparam)))
    assert_uses([-1, -3], [[4]] * 5, "in.h5", "--fparam", "-1", "-3", "--aparam=4")

    save_text(xyz(""))
    assert_eval_refused("in.xyz", "takes 2 values of fparam", "--fparam")
    assert_eval_refused("in.xyz", "--aparam", options=["--fparam=1,2"])
    assert_eval_refused("in.xyz", "fparam holds nan", options=["--fparam=1,nan"])
    root["model"]["fitting"]["default_fparam"] = [3, 1]
    save_model(root)
    assert_uses([3, 1], [[4]] * 5, "in.xyz", "--aparam=4")


def test_too_many_neighbours_give_one_warning():
    dense = xyz('Lattice="3 3 3.5"')
    results = evaluate(save_text(xyz() + dense * 3), says="warning: 15 atoms in 3 frames had more")
    assert len(results) == 4


@pytest.mark.skipif("openmp" not in dptab("info").stdout, reason="needs OpenMP")
def test_threads_are_named_and_give_the_serial_result(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert "(openmp, 2 threads, " in run_eval("model.dp", save_text(xyz()), "--space=openmp").stdout
    serial = evaluate_one("in.xyz", "--space=serial")
    assert_near(evaluate_one("in.xyz", "--space=openmp")["force"], serial["force"])


def test_atoms_closer_than_in_training_give_one_warning():
    text = "3\n\nO 0 0 0\nH 0.8 0 0\nH 0 0.95 0\n" * 2
    says = "warning: 4 atoms in 2 frames had a neighbour closer than any in the model's training"
    assert len(evaluate(save_text(text), model=DATA / "water_small.dp", says=says)) == 2


def test_double_is_f64():
    done = run_eval("model.dp", save_text(xyz()), "--precision", "double")
    assert done.returncode == 0 and "tables, f64" in done.stdout


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
def test_messages_stay_out_of_the_output_when_streams_are_closed(closed):
    arguments = ["model.dp", save_text(xyz('Lattice="3 3 3.5" energy=high') * 2), "--exact"]
    assert "warning" in run_eval(*arguments, "-o", "open.xyz").stderr
    done = run_eval(*arguments, "-o", "closed.xyz", preexec_fn=lambda: list(map(os.close, closed)))
    assert done.returncode == 0
    assert Path("closed.xyz").read_text() == Path("open.xyz").read_text()


def test_a_frame_without_atoms():
    assert evaluate_one(save_text(f"0\n{LATTICE}\n"))["energy"] == 0


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--replicate", "2"], "not periodic along a"),
        (["--replicate", "0"], "--replicate"),
        (["--replicate", "2", "2"], "--replicate"),
        (["--tolerance", "0"], "--tolerance"),
        (["--exact", "--tolerance", "1e-3"], "--tolerance"),
        (["--exact", "--precision", "mixed"], "--exact"),
        (["--precision", "f32"], "mixed"),
        (["--fparam", "1"], "the model takes 0"),
        (["--cell", "4", "4"], "--cell"),
        (["--cell", "4", "4", "x"], "--cell"),
        (["--cell", "4 4 4 60 60 150"], "enclose a volume"),
        (["--cell", "4,4,4", "--cluster"], "--cluster"),
        (["--head", "water"], "multi-task"),
        (["--atom-virial"], "--output"),
        (["-o", ""], "--output"),
        (["-o", "out.txt"], ".xyz"),
        (["-o", "absent/out.xyz"], "cannot write"),
    ],
)
def test_mistakes(options, word):
    assert_one_error(run_eval("model.dp", save_text(xyz("")), *options), word)


@pytest.mark.parametrize(
    "option", ["--type-map O H", "--type-map=O,H", "--cell 6 0 0 -1.5 6 0 0 0 6", "--replicate 2"]
)
def test_a_list_of_values_may_stand_before_the_files(option):
    files = ["model.dp", save_text(xyz())]
    rows = [
        run_eval(*words, "--exact").stdout.splitlines()[1]
        for words in (files + option.split(), option.split() + files)
    ]
    assert rows[0] == rows[1]


@pytest.mark.parametrize("output", ["./in.h5", "model.h5", "linked.h5"])
def test_no_input_is_overwritten(output):
    os.symlink("model.dp", "model.h5")
    save_tree(frame_group(), "linked.h5")
    save_tree({"a": h5py.ExternalLink("linked.h5", "/a")})
    before = Path(output).read_bytes()
    assert_one_error(run_eval("model.dp", "in.h5", "-o", output), "will not be overwritten")
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("output", ["out.h5", "out.xyz"])
def test_a_full_disk_leaves_nothing(output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = run_eval("model.dp", save_text(xyz() * 20), "-o", output, preexec_fn=limit)
    assert_one_error(done, output, "cannot write")
    assert sorted(os.listdir()) == ["in.xyz", "model.dp"]


def test_a_long_run_logs_progress_and_a_signal_leaves_nothing():
    command = [PROGRAM, "eval", "model.dp", "/dev/stdin", "-o", "out.xyz", "--exact"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.write(xyz() * 2)
        process.stdin.flush()
        assert re.match(r"dptab: progress: \[1, \d+ s\] /frame_000000", process.stderr.readline())
        assert len(os.listdir()) == 2
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir() == ["model.dp"]
