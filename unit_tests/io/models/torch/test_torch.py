"""What PyTorch's files may hold, and what is refused."""

import collections
import os
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from frames import assert_near, read_results, run_eval
from harness import assert_one_error, dptab

DATA = Path(__file__).resolve().parent / "data"


def save_archive(entries, path="edited"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr("top/" + name, content)
    return path


def entries_of(name):
    with zipfile.ZipFile(DATA / name) as archive:
        return {entry.partition("/")[2]: archive.read(entry) for entry in archive.namelist()}


def text(value):
    """A string as a pickle has it."""
    return b"X" + struct.pack("<I", len(value)) + value.encode()


def edited(name, old, new):
    entries = entries_of(name)
    assert old in entries["data.pkl"]
    return save_archive({**entries, "data.pkl": entries["data.pkl"].replace(old, new, 1)})


def with_option(name, key, value, before):
    """Puts a pickled value into the dictionary whose key `before` comes first in the file."""
    return edited(name, text(before), text(key) + value + text(before))


def pickled(value, protocol=2):
    """Without a memo, so that it fits into another pickle."""
    with open("part", "wb") as file:
        pickler = pickle.Pickler(file, protocol)
        pickler.fast = True
        pickler.dump(value)
    return Path("part").read_bytes()[2:-1]


def assert_refused(path, *words, options=()):
    assert_one_error(run_eval(path, DATA / "pt_checkpoint.h5", *options), f"{path}: ", *words)


def assert_is_the_checkpoint(path):
    done = run_eval(path, DATA / "pt_checkpoint.h5", "--exact", "-o", "out.h5")
    assert done.returncode == 0, done.stderr
    results = read_results()
    for frame, stored in read_results(DATA / "pt_checkpoint.h5").items():
        assert_near(results[frame]["force"], stored["force"], 1e-9)


@pytest.mark.parametrize(("given", "head"), [("H2O", "water"), ("SALT", "salt")])
def test_a_head_by_its_alias_or_in_capitals(given, head):
    expected = DATA / f"pt_multi_task_{head}.h5"
    done = run_eval(DATA / "pt_multi_task.pt", expected, "--head", given, "-o", "out.h5")
    assert done.returncode == 0, done.stderr
    assert_near(read_results()["bulk"]["force"], read_results(expected)["bulk"]["force"], 1e-6)


@pytest.mark.parametrize(
    ("options", "words"), [([], "needs a head"), (["--head", "ice"], "has no head ice")]
)
def test_the_error_lists_the_heads(options, words):
    assert_refused(DATA / "pt_multi_task.pt", words, "salt, water", options=options)


class Command:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_training_may_leave_anything_beside_the_model(protocol):
    clutter = [np.float64(0.1), np.arange(3), {1, 2}, frozenset([3]), b"\xff", bytearray(2)]
    clutter += [2**70, -(2**3000), collections.defaultdict(list, a=[1]), Path("a"), Command()]
    value = pickled(clutter, protocol)
    assert_is_the_checkpoint(with_option("pt_checkpoint.pt", "more", value, before="optimizer"))
    assert not Path("ran").exists()


@pytest.mark.parametrize("protocol", [2, 4])
def test_numpy_scalars_as_options(protocol):
    scalar = pickled(np.float64(4.6), protocol)
    assert_is_the_checkpoint(edited("pt_checkpoint.pt", b"G" + struct.pack(">d", 4.6), scalar))
    sel = pickled(np.int64(18), protocol) + b"K\x16"
    assert_is_the_checkpoint(edited("pt_checkpoint.pt", b"K\x12K\x16", sel))


@pytest.mark.parametrize(
    ("key", "value", "before", "words"),
    [
        ("spin", {"use_spin": [True]}, "descriptor", "spin_ener"),
        ("use_srtab", "zbl.txt", "descriptor", "model.models[0]"),
        ("modifier", {"type": "dipole_charge"}, "descriptor", "DPLR"),
        ("novelty", 1, "descriptor", "model.novelty: dptab does not know"),
        ("novelty", 1, "rcut", "descriptor.novelty: dptab does not know"),
        ("tot_ener_zero", True, "numb_fparam", "tot_ener_zero"),
    ],
)
def test_refused_options_of_a_checkpoint(key, value, before, words):
    assert_refused(with_option("pt_checkpoint.pt", key, pickled(value), before), words)


@pytest.mark.parametrize("key", ["sel_type", "exclude_types"])
def test_options_of_the_fitting_net_that_pytorch_ignores(key):
    assert_is_the_checkpoint(with_option("pt_checkpoint.pt", key, pickled([0]), "numb_fparam"))


@pytest.mark.parametrize("before", ["model_def_script", "out_std", "mean", "matrix", "bias_atom_e"])
def test_an_unknown_attribute_is_refused(before):
    path = with_option("pt_atom_ener.pth", "novelty", pickled(True), before)
    assert_refused(path, "novelty: dptab does not know")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("DescrptSeA", "DescrptDPA2", '"dpa2" is not supported'),
        ("DescrptSeA", "DescrptNovelty", '"DescrptNovelty" is not supported'),
        ("EnergyModel", "SpinEnergyModel", '"spin_ener" is not supported'),
        ("EnergyFittingNet", "DOSFittingNet", '"dos" is not supported'),
        ("DoubleStorage", "HalfStorage", "HalfStorage"),
    ],
)
def test_refused_classes(old, new, words):
    assert_refused(edited("pt_atom_ener.pth", f"\n{old}\n".encode(), f"\n{new}\n".encode()), words)


def test_what_the_experimental_back_end_computes_differently():
    assert_refused(DATA / "pt_expt_se_atten_v2.pt", "pt-expt", "set_davg_zero")


@pytest.mark.parametrize(
    ("entry", "content", "words"),
    [
        ("extra/data_modifier.pth", b"PK", "DPLR"),
        ("byteorder", b"big", "big-endian"),
        ("data/3", b"", "of a storage that has 0"),
        ("data/3", bytes(2**24), "64 for each byte"),
        ("data.pkl", bytes(2**26 + 1), "the limit is 67108864"),
        ("data.pkl", pickle.dumps({"weight": 1}), "not a DeePMD-kit checkpoint"),
        ("data.pkl", b"\x80\2cmace\nMACE\n)\x81}b.", "of the class MACE"),
        ("data.pkl", b"\x80\2]", "ends early"),
        ("data.pkl", b"\x80\2X\xff\xff\xff\xff", "ends early"),
        ("data.pkl", b"\x80\2N(a.", "lacks a value"),
        ("data.pkl", b"\x80\2h\7.", "unknown value"),
        ("data.pkl", b"\x80\2Nr\xff\xff\xff\xff.", "too long"),
        ("data.pkl", b"\x80\2\xff", "unknown opcode 255"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_entries(entry, content, words):
    assert_refused(save_archive({**entries_of("pt_atom_ener.pth"), entry: content}), words)


def test_an_archive_of_other_things():
    assert_one_error(dptab("info", save_archive({"graph.pb": b""})), "unpack it first")


def test_a_flipped_bit_in_the_weights():
    whole = bytearray((DATA / "pt_atom_ener.pth").read_bytes())
    whole[whole.index(entries_of("pt_atom_ener.pth")["data/3"]) + 9] ^= 1
    Path("edited").write_bytes(whole)
    assert_refused("edited", "is damaged (CRC error)")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (b"]2a", "holds itself"),
        (b"N" + b"\x85" * 100_000, "nests more than 64 deep"),
        (b"N" + b"2\x86" * 50, "times its size"),
    ],
    ids=["cycle", "deep", "doubling"],
)
def test_values_that_never_end(value, words):
    assert_refused(with_option("pt_checkpoint.pt", "more", value, before="descriptor"), words)


def test_strides():
    # The first matrix of 4 by 8 is stored transposed, with strides to match.
    entries = entries_of("pt_checkpoint.pt")
    program = entries["data.pkl"]
    shape = program.index(b"K\4K\x08\x86")
    key = program[program.rindex(b"X\1\0\0\0", 0, shape) + 5 :][:1].decode()
    entries["data/" + key] = np.frombuffer(entries["data/" + key]).reshape(4, 8).T.tobytes()

    def with_strides(strides):
        tail = program[shape:].replace(b"K\x08K\1\x86", strides + b"\x86", 1)
        return save_archive({**entries, "data.pkl": program[:shape] + tail})

    assert_is_the_checkpoint(with_strides(b"K\1K\4"))
    assert_refused(with_strides(b"K\1K\5"), "reaches element 38 of a storage that has 32")
    assert_refused(with_strides(b"K\1J\xff\xff\xff\xff"), "strides[1]", "got -1")
