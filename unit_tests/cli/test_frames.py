"""The formats of frames, as programs and people write them."""

import os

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
    evaluate,
    evaluate_one,
    frame_group,
    read_results,
    run_eval,
    save_text,
    save_tree,
    system,
    xyz,
)

pytestmark = pytest.mark.usefixtures("small_model")


def assert_is_the_frame(result, box=BOX):
    np.testing.assert_array_equal(result["type"], TYPES)
    np.testing.assert_array_equal(result["coord"], POSITIONS)
    np.testing.assert_array_equal(result["box"], box)


def test_xyz_as_it_is_written():
    spellings = [
        "\ufeff" + xyz().replace("\n", "\r\n"),
        xyz().replace(" ", "\t") + "\n \n",
        xyz(f"{LATTICE} {COLUMNS} PBC='true TRUE t'".upper(), "  {s}  {x:+} {y:E} {z} 7 # note"),
        xyz(LATTICE.replace("=", " = ").lower(), "{s} {x:e} {y} {z}").replace("e-01", "D-01"),
        xyz(LATTICE.replace('"', "") + " pbc=T T T").lower().replace("5\n", "5 atoms\n", 1),
        xyz("Lattice=[[5.5, 0, 0], [0.5, 6, 0], [-1, 0.25, 5]] pbc=[T, T, T]"),
        xyz(f'note="a \\"Lattice=1\\" it\'s" flag {LATTICE} Origin="1 1 1"', '"{s}" {x} {y} {z}'),
        xyz(f"{LATTICE} Properties=id:I:1:pos:R:3:v:R:2:species:S:1", "9 {x} {y} {z} 1 2 {s}"),
        *(xyz(f"{LATTICE:>{width}}") for width in (4094, 4095, 4096, 4097, 8190, 50_000)),
        xyz(f"{LATTICE} Properties=Z:I:1:pos:R:3", "{number} {x} {y} {z}").rstrip(),
    ]
    results = evaluate(save_text("".join(spellings)))
    assert list(results) == [f"frame_{i:06}" for i in range(len(spellings))]
    for result in results.values():
        assert_is_the_frame(result)
        assert result["energy"] == results["frame_000000"]["energy"]


def test_plain_xyz_is_a_cluster():
    comments = ["", "Bob's 'water (it is \"wet)", " i = 1, E = -34.5", "energy=low", 'pbc="F F F"']
    results = evaluate(save_text("".join(map(xyz, comments))))
    assert len(results) == len(comments)
    for result in results.values():
        assert_is_the_frame(result, np.zeros((3, 3)))


def test_a_cell_in_another_form_gets_one_warning():
    assert len(evaluate(save_text(xyz("cell: 9 9 9") * 2), says="taken as not periodic")) == 2


def test_periodic_along_some_axes():
    def energy(comment):
        return evaluate_one(save_text(xyz(comment)))["energy"]

    slab = energy('Lattice="4.5 0 0 0 9 0 0 0 0" pbc="T T F"')
    assert slab == pytest.approx(energy('Lattice="4.5 9 50"'), abs=1e-12)
    assert slab == pytest.approx(energy('Lattice="4.5 9 6" pbc=T T F'), abs=1e-12)
    assert slab == pytest.approx(energy('Lattice="4.5 9 6" empty= pbc="T T F"'), abs=1e-12)
    assert slab != pytest.approx(energy('Lattice="4.5 9 6"'), abs=1e-12)


def test_xyz_from_a_pipe():
    assert run_eval("model.dp", "/dev/stdin", "-o", "out.h5", input=xyz()).returncode == 0
    assert_is_the_frame(read_results()["frame_000000"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n", ["holds no frames"]),
        ("5\n", ["ends before"]),
        (xyz().replace("5\n", "2000000000\n", 1), ["ends after 5 of the 2000000000"]),
        (xyz().replace("5\n", "4\n", 1), ["line 7", "more than 4 atoms"]),
        (xyz().replace("5\n", "6\n", 1) + xyz(), ["line 8", "must have 4 columns"]),
        (xyz() + "VEC1 5 0 0\n", ["line 8", "VEC1"]),
        (xyz().replace("\n", "\r"), ["CR alone"]),
        (xyz().encode("utf-16"), ["UTF-16"]),
        (bytes(2**24 + 1), ["line 1", "longer than"]),
        (b"\x1f\x8b\x08", ["gunzip"]),
        (xyz(row="{s} {x} {y} 1,5"), ["line 3", "column 4", "1,5"]),
        (xyz(row="Cu {x} {y} {z}"), ["line 3", "'Cu'", "(O H)"]),
        (xyz(row="{number} {x} {y} {z}"), ["names, not numbers"]),
        (xyz("Properties=Z:I:1:pos:R:3", "119 {x} {y} {z}"), ["not an atomic number"]),
        (xyz('Lattice="5 0 0 0 5 0 0 0"'), ["line 2", "lattice must be 9 numbers"]),
        (xyz("Lattice=“5 0 0 0 5 0 0 0 5”"), ["lattice must be 9 numbers"]),
        (xyz("Lattice: 5 0 0 0 5 0 0 0 5"), ["write the cell as"]),
        (xyz(LATTICE[:-1]), ["not closed"]),
        (xyz(f"note='x {LATTICE}"), ["not closed"]),
        (xyz(f'{LATTICE} Lattice="9 9 9"'), ["twice"]),
        (xyz(f'{LATTICE},pbc="T T F"'), ["write pbc="]),
        (xyz(f"{LATTICE} PBC: T T F"), ["write pbc="]),
        (xyz(f"{LATTICE} step=1;{COLUMNS}"), ["write properties="]),
        (xyz('pbc="T T T"'), ["no Lattice"]),
        (xyz(f'{LATTICE} pbc="T T"'), ["pbc must be"]),
        (xyz(f"{LATTICE} energy=high"), ["energy must be a number"]),
        (xyz("Properties=species:S:1:pos:R:2"), ["pos 3 columns"]),
        (xyz("Properties=species:S:1:x:R:1e99:pos:R:3"), ["number of columns"]),
        (xyz("Properties=pos:R:3"), ["species or Z"]),
        (xyz("dptab_format_version=2"), ["reads only up to 1"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_xyz(text, words):
    assert_eval_refused(save_text(text), "in.xyz: ", *words)


def test_groups():
    tree = {
        **frame_group("run/10"),
        **frame_group("run/9", coord=POSITIONS.astype(">f8").ravel(), box=BOX.ravel()),
        **frame_group("named", type=2 - TYPES, type_map=["Cu", "H", "O"]),
        **frame_group("open"),
        "open@periodic": False,
        **frame_group("zeros", box=np.zeros((3, 3))),
        **frame_group("bare", box=None),
    }
    done = run_eval("model.dp", save_tree(tree), "-o", "out.h5", "--exact")
    assert done.stdout.index("/run/9") < done.stdout.index("/run/10")
    results = read_results()
    for name in ("run/10", "run/9", "named", "open"):
        assert_is_the_frame(results[name])
    energy = {name: result["energy"] for name, result in results.items()}
    assert energy["open"] == energy["zeros"] == energy["bare"] != energy["named"] == energy["run/9"]


def test_dpdata_with_many_systems_and_sets():
    tree = {
        **system("H3O2", frames=2),
        "H3O2/set.001/coord.npy": POSITIONS[None],
        "H3O2/set.001/box.npy": BOX[None],
        **system("gas/molecule", box=None),
        "gas/molecule/nopbc": True,
        "gas/molecule/type.raw": 1 - TYPES,
        "gas/molecule/type_map.raw": ["H", "O", "Cu"],
    }
    results = evaluate(save_tree(tree))
    assert_is_the_frame(results.pop("gas/molecule/frame_000000"), np.zeros((3, 3)))
    assert list(results) == [f"H3O2/frame_00000{i}" for i in range(3)]
    for result in results.values():
        assert_is_the_frame(result)


def test_dpdata_without_names_gets_a_warning():
    tree = {**system(), "/type_map.raw": None}
    assert_is_the_frame(evaluate_one(save_tree(tree), says="in the model's order (O H)"))


def test_dpdata_with_mixed_types_and_padding():
    padded = [*TYPES[:3], -1, -1]
    tree = {**system(frames=2, real_atom_types=[TYPES, padded]), "/type.raw": np.zeros(5, int)}
    whole, part = evaluate(save_tree(tree)).values()
    assert_is_the_frame(whole)
    alone = evaluate_one(save_tree(frame_group(coord=POSITIONS[:3], type=TYPES[:3])))
    assert part["energy"] == pytest.approx(alone["energy"], abs=1e-12)
    assert not part["force"][3:].any()


def test_a_set_that_is_read_in_several_pieces():
    coord = POSITIONS.ravel() * np.linspace(1, 1.1, 5)[:, None]
    with h5py.File(save_tree(system(frames=5, coord=coord)), "a") as file:
        # The model takes none, but their width leaves room for only two frames at a time.
        file.create_dataset("set.000/fparam.npy", (5, 400_000), "f4", chunks=(1, 1000))
    read = [result["coord"].ravel() for result in evaluate("in.h5").values()]
    np.testing.assert_array_equal(read, coord)


@pytest.mark.parametrize(
    ("tree", "words"),
    [
        ({"x": 1}, ["holds no frames"]),
        ({**frame_group(), "@dptab_format_version": 2}, ["reads only up to 1"]),
        ({**frame_group(), "b": h5py.SoftLink("/gone")}, ["/b", "target is missing"]),
        ({**frame_group(box=None), "a@periodic": 1}, ["/a/box", "missing"]),
        (frame_group(coord=None), ["/a/coord", "missing"]),
        (frame_group(coord=POSITIONS.T), ["/a/coord", "(5, 3)", "got (3, 5)"]),
        (frame_group(type=TYPES + 1), ["atom 0 has type 2"]),
        (frame_group(type=TYPES + 0.5), ["/a/type", "int32"]),
        (frame_group(force=np.ones((4, 3))), ["/a/force"]),
        (frame_group(aparam=np.ones(7)), ["/a/aparam"]),
        (frame_group(pbc=[1, 1]), ["/a/pbc"]),
        (system(box=None), ["box.npy", "missing"]),
        (system(frames=2, energy=[1.0]), ["energy.npy", "2 rows"]),
        (system(real_atom_types=[TYPES * 1e10]), ["not a type"]),
        ({**system(), "/type.raw": None}, ["type.raw", "missing"]),
        ({**system(), "/type_map.raw": ["O", "D"]}, ["atom 0", "'D'"]),
        ({**system(), "/type_map.raw": [8, 1]}, ["type_map.raw", "strings"]),
        ({**system(), "b/type.raw": TYPES}, ["/b", "no group set.*"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_hdf5(tree, words):
    assert_eval_refused(save_tree(tree), "in.h5: ", *words)


def test_what_is_no_file_of_frames():
    os.mkdir("folder")
    assert_eval_refused("folder", "deepmd/hdf5")
    assert_eval_refused("absent.xyz", "absent.xyz", "No such file")
    assert_eval_refused("model.dp", "is a model")
