"""What `dptab eval` keeps of its input, dpdata's layouts as output, and runs with bad frames."""

import os
import shlex
import signal
import subprocess
import time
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
    assert_near,
    evaluate,
    evaluate_one,
    frame_group,
    read_results,
    run_eval,
    save_text,
    save_tree,
    spaced,
    system,
    xyz,
)
from harness import PROGRAM, assert_one_error

pytestmark = pytest.mark.usefixtures("small_model")

HARTREE, BOHR = 27.211386245988, 0.529177210903
ROW = "{s} {x} {y} {z}"


def through_xyz(frames, *options, output="out.xyz"):
    """The keys and columns of the output, which must read back as the same frame."""
    done = run_eval("model.dp", frames, "-o", output, "--exact", *options)
    assert done.returncode == 0, done.stderr
    _, header, *rows = Path(output).read_text().splitlines()
    pairs = [word.partition("=") for word in shlex.split(header)]
    keys = {key: value for key, _, value in pairs}
    assert len(keys) == len(pairs)
    table, columns = np.array([row.split() for row in rows]), {}
    for name, _, count in np.reshape(keys["Properties"].split(":"), (-1, 3)):
        columns[name], table = table[:, : int(count)], table[:, int(count) :]
    assert table.size == 0
    assert run_eval("model.dp", output, "-o", "again.h5", "--exact").returncode == 0
    assert_near(read_results("again.h5")["frame_000000"]["energy"], float(keys["energy"]))
    return keys, columns


def floats(text):
    return np.array(text.split(), float)


def test_keys_and_columns_stay_and_labels_get_other_names():
    header = (
        f"{LATTICE} {COLUMNS}:Tag:S:1:forces:R:3:Z:I:1 energy=-1.50 free_energy=-2 relaxed"
        ' stress="1 2 3 4 5 6" name=mine Note="a \\"b\\" = ü" empty= steps=1 2 3 id=007'
    )
    keys, columns = through_xyz(save_text(xyz(header, ROW + " t{s} 1.0 2e0 3 {number}")))
    kept = {"REF_energy": "-1.50", "REF_free_energy": "-2", "REF_stress": "1 2 3 4 5 6"}
    kept |= {"name": "mine", "Note": 'a "b" = ü', "empty": "", "steps": "1 2 3", "id": "007"}
    assert keys.items() >= kept.items() and "relaxed" in keys and "free_energy" not in keys
    assert_near(floats(keys["REF_virial"])[:3], -np.linalg.det(BOX) * np.array([1, 6, 5]))
    assert list(columns["REF_forces"][4]) == ["1.0", "2e0", "3"]
    assert (columns["Tag"][0], columns["Z"][1]) == ("tH", "8")

    again, columns = through_xyz("out.xyz", output="twice.xyz")
    assert (again["REF_energy"], again["REF2_energy"]) == ("-1.50", keys["energy"])
    assert {"REF_forces", "REF2_forces", "REF2_energies"} <= set(columns)


def test_earlier_results_do_not_pass_for_labels_that_were_missing():
    through_xyz(save_text(xyz(f"{LATTICE} energy=2")))
    keys, columns = through_xyz("out.xyz", output="twice.xyz")
    assert [name for name in [*keys, *columns] if name.startswith("REF_")] == ["REF_energy"]
    assert "REF2_virial" in keys and "REF2_forces" in columns


def test_kept_labels_are_in_ev_and_follow_replicate():
    header = f'Lattice="{spaced(BOX / BOHR)}" {COLUMNS}:dft_forces:R:3 units=atomic energy=2'
    save_text(xyz(header + ' comment="in bohr" time_unit=fs', ROW + " 1 1 1", BOHR))
    keys, columns = through_xyz("in.xyz", "--replicate", "2", "1", "1")
    assert_near(float(keys["REF_energy"]), 4 * HARTREE)
    for name in "dft_forces", "REF_forces":
        assert_near(columns[name].astype(float), np.full((10, 3), HARTREE / BOHR))
    assert (keys["input_units_text"], keys["time_unit"]) == ("atomic", "fs")
    keys, _ = through_xyz(save_text(xyz(f"{LATTICE} energy=2 Ha")))
    assert_near(float(keys["REF_energy"]), 2 * HARTREE)


@pytest.mark.parametrize(
    "comment",
    ['the "first frame \\', "CELL(abcABC): 9 9 9 90 90 90 positions{atomic_unit} cell{angstrom}"],
)
def test_a_comment_and_undeclared_columns_stay(comment):
    keys, columns = through_xyz(save_text(xyz(comment, ROW + " {number}")))
    assert keys["comment"] == comment and list(columns["undeclared"][:2, 0]) == ["1", "8"]


def test_parameters_that_the_model_does_not_take_stay():
    keys, _ = through_xyz(save_text(xyz(f'{LATTICE} fparam="1 2"')))
    assert list(floats(keys["fparam"])) == [1, 2]
    keys, columns = through_xyz(save_tree(system(fparam=[[3, 4]], aparam=[np.arange(5)])))
    assert list(floats(keys["fparam"])) == [3, 4]
    assert list(columns["aparam"][:, 0].astype(float)) == [0, 1, 2, 3, 4]
    run_eval("model.dp", "in.h5", "-o", "out", "--format=deepmd/npy", "--exact")
    assert np.load("out/set.000/fparam.npy").tolist() == [[3, 4]]


def test_arrays_of_other_formats_become_keys_and_columns():
    labels = {"energy": [3.0], "force": [np.arange(15)], "virial": [np.arange(9)]}
    more = {"atom_ener": [np.arange(5)], "dipole": [[1, 2, 3]]}
    types = {"real_atom_types": [[1, 0, -1, 1, 0]]}
    keys, columns = through_xyz(save_tree(system(**labels, **more, **types)))
    assert (keys["REF_energy"], keys["dipole"]) == ("3.0", "1.0 2.0 3.0")
    assert list(floats(keys["REF_virial"])[:3]) == [0, 3, 6]
    assert list(columns["atom_ener"][:, 0].astype(float)) == [0, 1, 3, 4]
    assert list(columns["REF_forces"][2].astype(float)) == [9, 10, 11]
    keys, _ = through_xyz(save_tree({**frame_group(), "a@source": "line\nbreak", "a@step": 4}))
    assert (keys["source"], keys["step"]) == ("line break", "4.0")


def read_systems(path):
    """Every array by its path, from a folder or a file."""
    if Path(path).is_file():
        with h5py.File(path, "r") as file:
            names = []
            file.visit(names.append)
            return {x: file[x][()] for x in names if isinstance(file[x], h5py.Dataset)}
    load = {".npy": np.load, ".raw": lambda x: np.loadtxt(x, "S", ndmin=1), "": lambda x: True}
    files = [file for file in Path(path).rglob("*") if file.is_file()]
    return {str(file.relative_to(path)): load[file.suffix](file) for file in files}


@pytest.mark.parametrize("layout", ["deepmd/npy", "deepmd/hdf5"])
def test_frames_of_one_composition_are_stacked(layout):
    lines = xyz().splitlines(keepends=True)
    swapped = "".join([*lines[:2], lines[3], lines[2], *lines[4:]])
    ours = evaluate_one(save_text(xyz()))
    save_text(xyz() + "2\n\nO 0 0 0\nH 1 0 0\n" + swapped)
    assert (
        run_eval("model.dp", "in.xyz", "-o", "all", "--format", layout, "--exact").returncode == 0
    )
    arrays = read_systems("all")
    assert list(arrays["O2H3/type.raw"].astype(int)) == list(TYPES)
    assert list(arrays["O2H3/type_map.raw"]) == [b"O", b"H"]
    assert list(arrays["O2H3/set.000/input_frame.npy"]) == [0, 2]
    for name in "coord", "box", "force", "virial":
        assert_near(arrays[f"O2H3/set.000/{name}.npy"], [ours[name].ravel()] * 2)
    assert_near(arrays["O2H3/set.000/atom_ener.npy"], [ours["atom_energy"]] * 2)
    assert_near(arrays["O2H3/set.000/energy.npy"], [ours["energy"]] * 2)
    assert arrays["O1H1/nopbc"] and "O2H3/nopbc" not in arrays
    assert len(evaluate("all")) == 3

    save_tree({**system("deep/water", frames=2), **system("ice")})
    run_eval("model.dp", "in.h5", "-o", "named", "--format", layout)
    assert {name.split("/")[0] for name in read_systems("named")} == {"deep_water", "ice"}
    run_eval("model.dp", "in.h5#/deep", "-o", "one", "--format", layout)
    assert_near(read_systems("one")["set.000/coord.npy"], [POSITIONS.ravel()] * 2)


def test_many_frames_keep_their_order_over_batches_and_sets():
    frames, atoms = 1100, 400
    # Atoms without neighbours are quick to evaluate.
    coord = np.arange(frames)[:, None] + 5.0 * np.arange(3 * atoms)
    save_tree({"type.raw": np.zeros(atoms, int), "nopbc": 1, "set.000/coord.npy": coord})
    run_eval("model.dp", "in.h5", "-o", "out", "--format=deepmd/npy")
    sets = sorted(Path("out").glob("set.*"))
    assert len(sets) > 1
    np.testing.assert_array_equal(np.vstack([np.load(x / "coord.npy") for x in sets]), coord)


def test_a_folder_is_written_whole_or_not_at_all():
    def run(text, folder):
        return run_eval("model.dp", save_text(text), "-o", folder, "--format", "deepmd/npy")

    assert_one_error(run(xyz() + "5\ncut off", "out"), "in.xyz")
    assert_one_error(run(xyz(), "."), "not an empty folder")
    assert sorted(os.listdir()) == ["in.xyz", "model.dp"]
    os.mkdir("out")
    folder = os.stat("out")
    assert run(xyz() + "5\ncut off", "out").returncode == 2 and not os.listdir("out")
    assert run(xyz(), "out/").returncode == 0 and os.path.samestat(os.stat("out"), folder)
    assert sorted(os.listdir("out")) == ["set.000", "type.raw", "type_map.raw"]


@pytest.mark.parametrize(
    ("frame", "words"), [(xyz(f'{LATTICE} pbc="T T F"'), "only some"), ("0\n\n", "without atoms")]
)
def test_a_frame_that_dpdata_cannot_hold_spoils_no_other(frame, words):
    save_text(xyz() + frame + xyz())
    done = run_eval("model.dp", "in.xyz", "-o", "out", "--format=deepmd/npy", "--exact")
    assert_one_error(done, "line 8", words)
    assert list(np.load("out/set.000/input_frame.npy")) == [0, 2]


def test_a_signal_removes_an_unfinished_folder():
    command = [PROGRAM, "eval", "model.dp", "/dev/stdin", "-o", "out", "--format=deepmd/npy"]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE) as process:
        process.stdin.write(xyz() * 2)
        process.stdin.flush()
        while not list(Path().glob(".dptab*/*/type.raw")):
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir() == ["model.dp"]


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ("2\n\nO 1 1 1\nH 1 1 1\n", ["line 8: atoms 0 and 1", "same place"]),
        ("2\n\nO 1 1 1\nH 1 nan 1\n", ["line 8: atom 1"]),
        ("2\n\nO 1 1 1\nXe 2 2 2\n", ["line 11: ", "Xe"]),
        (xyz('Lattice="5 0 0 0 5 0 5 5 0"'), ["line 8: ", "cell"]),
    ],
    ids=["coincident", "nan", "element", "singular"],
)
def test_a_bad_frame_is_named_and_nothing_is_lost(frame, words):
    ours = evaluate_one(save_text(xyz()))
    earlier = Path("out.h5").read_bytes()
    save_text(xyz() + frame + xyz())
    for output, written in ("new.h5", "new.h5"), ("out.h5", "out.partial.h5"):
        done = run_eval("model.dp", "in.xyz", "-o", output, "--exact")
        assert_one_error(done, "in.xyz: ", *words)
        assert f"Wrote {written}, without results for 1 bad frame." in done.stdout
        results = read_results(written)
        assert list(results) == ["frame_000000", "frame_000002"]
        assert_near(results["frame_000002"]["force"], ours["force"])
    assert Path("out.h5").read_bytes() == earlier


def test_a_fault_of_every_frame_is_told_once():
    save_tree({**system(frames=3), "/type_map.raw": np.array([b"O", b"Xe"])})
    assert_one_error(run_eval("model.dp", "in.h5", "-o", "out.h5"), "Xe", "none of the 3 frames")
    assert not Path("out.h5").exists()


def test_whatever_second_line_is_read_gives_an_output_that_reads_back():
    words = ["energy", "units", "eV", "bohr", "cell", "pbc", "name", "a", "1", "T", "REF_energy"]
    signs = [" ", " ", " ", "=", "=", "=", '"', "'", "[", "]", "{", "}", "\\", ",", ":", ""]
    random = np.random.RandomState(0)
    accepted = 0
    for _ in range(30):
        pieces = [random.choice(words) + random.choice(signs) for _ in range(random.randint(1, 7))]
        line = random.choice(["", LATTICE + " "]) + "".join(pieces)
        first = run_eval("model.dp", save_text(xyz(line)), "-o", "out.xyz", "--exact")
        assert first.returncode in (0, 2), line
        if first.returncode == 0:
            accepted += 1
            again = run_eval("model.dp", "out.xyz", "--exact")
            assert again.stdout.splitlines()[:2] == first.stdout.splitlines()[:2], (
                line + again.stderr
            )
    assert accepted > 10
