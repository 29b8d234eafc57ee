"""`dptab test` and `dptab model-devi` against DeePMD-kit's recorded results, and beyond them."""

import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path
from resource import RLIMIT_FSIZE, setrlimit

import numpy as np
import pytest
from deepmd_cases import CASES, RECORD, make_files, outcome
from frames import COLUMNS, LATTICE, frame_group, save_text, save_tree, xyz
from harness import PROGRAM, ROOT, assert_one_error, dptab

NUMBER = re.compile(r"[ -]?\d\.\d+e[-+]\d+")
TWO = "-m options.pth plain.pth"
PARAMETERS = "--fparam 1 2 --aparam 1 2 3"
RECORDED = json.loads(RECORD.read_text("utf-8"))


@pytest.fixture(autouse=True)
def data(in_empty_folder):
    make_files()


def run(command, *more):
    done = dptab(*shlex.split(command), *more)
    assert done.returncode == 0, done.stderr
    return done


def layout(lines):
    """The text with every digit of its numbers hidden, and without their signs."""
    return [NUMBER.sub(lambda x: re.sub(r"\d", "#", x[0][1:]), " " + line) for line in lines]


def numbers(lines):
    return [float(word) for line in lines for word in NUMBER.findall(line)]


@pytest.mark.parametrize("name", CASES)
def test_as_deepmd_kit(name):
    ours = outcome(run(CASES[name], "--exact").stdout.splitlines())
    assert list(ours) == list(RECORDED[name])
    for file, lines in RECORDED[name].items():
        assert [line.split() for line in layout(ours[file])] == [x.split() for x in layout(lines)]
        # The report and the deviations have 7 digits in columns, and the details have all.
        is_short = file in ("report", "out")
        assert not is_short or list(map(len, ours[file])) == list(map(len, lines))
        np.testing.assert_allclose(
            numbers(ours[file]), numbers(lines), rtol=1.1e-6 if is_short else 1e-10, atol=1e-12
        )


@pytest.mark.parametrize("output", ["frames.xyz", "frames.h5"])
def test_any_format_of_frames_gives_the_same(output):
    for path in [*Path("data").glob("*/*/numb_copy.npy"), *Path("data").glob("*/*/atom_pref.npy")]:
        path.unlink()
    run(f"eval options.pth data/bulk -o {output} --exact")
    run("eval options.pth data/bulk -o stacked --format deepmd/npy --exact")
    for command in "test -m plain.pth -a -n 2 --shuffle-test -r 3 -d", f"model-devi {TWO} -o":
        results = []
        for frames in "stacked", output:
            done = run(command, "out", "-s", frames, "--exact")
            results.append(numbers(sum(outcome(done.stdout.splitlines()).values(), [])))
            for path in Path().glob("out*"):
                path.unlink()
        assert len(results[0]) > 20
        np.testing.assert_allclose(*results, rtol=1e-9, atol=1e-12)


@pytest.mark.skipif(not os.environ.get("DPTAB_REFERENCE_DIR"), reason="needs DPTAB_REFERENCE_DIR")
def test_water_as_deepmd_kit():
    water = Path(os.environ["DPTAB_REFERENCE_DIR"]) / "data/water.hdf5"
    errors = numbers(run("test -m plain.pth -s", water).stdout.splitlines())
    assert errors[1:6:2] == pytest.approx([3.027178e04, 1.576655e02, 1.042368], rel=1e-6)
    run("model-devi -m plain.pth other.pth -s", water)
    assert np.loadtxt("model_devi.out")[-1] == pytest.approx(
        [
            19,
            3.345622e-01,
            4.985803e-05,
            1.865371e-01,
            1.261600e00,
            2.403654e-01,
            7.010909e-01,
            1.112330e00,
        ],
        rel=1e-5,
    )


def test_numb_test_skips_the_rest_of_each_system():
    save_text(xyz(f"{LATTICE} energy=1") * 3 + "5\ncut off")
    assert "test data : 2 " in run("test -m plain.pth -s in.xyz -n 2").stdout
    save_tree({**frame_group("a"), **frame_group("b", coord=[1.0])})
    done = run("test -m plain.pth -s in.h5 -n 1")
    assert "test data : 1 " in done.stdout and "no frame has a label" in done.stderr


def test_a_listed_system_comes_without_those_inside_it():
    os.rename("data/gas", "data/bulk/gas")
    Path("list").write_text("\ufeff data/bulk \r\n\r\n")
    assert "systems : 1" in run("test -m plain.pth -f list").stdout
    assert "systems : 2" in run("test -m plain.pth -s data/bulk").stdout


def test_other_spellings_that_dp_takes():
    run("--pt-expt test -m plain.pth -s data/gas -d out/ --exact")
    assert Path("out.e.out").exists()
    run("model-devi --model plain.pth other.pth -s data/gas --exact")
    assert np.loadtxt("model_devi.out").shape == (3, 8)


def test_the_log_has_the_report():
    done = run("test -m plain.pth -s data/gas -l logs/test.log -S set")
    assert Path("logs/test.log").read_text("utf-8") == done.stdout and "RMSE" in done.stdout
    assert "--set-prefix is ignored" in done.stderr
    assert run("test -m plain.pth -s data/gas -v WARNING").stdout == ""


def test_deviations_are_added_to_an_earlier_table():
    run(f"model-devi {TWO} -s data/gas")
    once = Path("model_devi.out").read_text()
    assert "after its earlier rows" in run(f"model-devi {TWO} -s data/gas").stdout
    assert Path("model_devi.out").read_text() == 2 * once


def test_runs_side_by_side_keep_each_others_rows():
    command = [PROGRAM, *f"model-devi {TWO} {PARAMETERS} --exact -s /dev/stdin".split()]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE) as slow:
        slow.stdin.write(xyz() * 2)
        slow.stdin.flush()
        while not list(Path().glob(".dptab*")):
            assert slow.poll() is None
            time.sleep(0.01)
        run(f"model-devi {TWO} -s data/gas --exact")
    assert slow.returncode == 0
    assert list(np.loadtxt("model_devi.out")[:, 0]) == [0, 1, 2, 0, 1]


def test_a_full_disk_leaves_the_earlier_table_as_it_was():
    earlier = "#" * 4000
    Path("model_devi.out").write_text(earlier)
    command = f"model-devi {TWO} -s data/gas --exact".split()
    done = dptab(*command, preexec_fn=lambda: setrlimit(RLIMIT_FSIZE, (4096, 4096)))
    assert_one_error(done, "model_devi.out: cannot write")
    assert Path("model_devi.out").read_text() == earlier
    assert dptab(*command).returncode == 0 and len(np.loadtxt("model_devi.out")) == 3


def test_real_error_warns_of_a_missing_label():
    assert "no virial label" in run(f"model-devi {TWO} -s data/mixed --real_error").stderr


def test_a_bad_frame_keeps_its_row_and_spoils_no_other():
    good = xyz(f"{LATTICE} {COLUMNS} energy=1")
    run(f"model-devi {TWO} {PARAMETERS} -o clean -s", save_text(good))
    save_text(good + "2\n\nO 1 1 1\nH 1 1 1\n" + good)
    done = dptab(*f"model-devi {TWO} {PARAMETERS} -s in.xyz".split())
    assert done.returncode == 2 and "error: in.xyz: line 8: atoms 0 and 1" in done.stderr
    table = np.loadtxt("model_devi.out")
    assert list(table[:, 0]) == [0, 1, 2] and np.isnan(table[1, 1:]).all()
    np.testing.assert_allclose(table[::2, 1:], [np.loadtxt("clean")[1:]] * 2, rtol=1e-6)

    Path("out.e.out").write_text("earlier")
    done = dptab(*shlex.split("test -m plain.pth -s in.xyz -d out"))
    assert done.returncode == 2 and "line 8" in done.stderr and "test data : 2 " in done.stdout
    assert Path("out.e.out").read_text() == "earlier"
    assert np.loadtxt("out.e.partial.out").shape == (2, 2)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("test -m plain.pth -s data/gas -a -d out", "lacks the label atom_ener"),
        ("test -m dipole.pth -s data/mixed", "lacks the label dipole"),
        ("test -m plain.pth -s data -f systems.txt", "excludes"),
        ("test -m plain.pth -s data -n -1", "--numb-test"),
        ("test -m plain.pth -s ''", "--system needs a value"),
        ("test -m plain.pth -s data -d absent/out", "cannot write"),
        ("test -m plain.pth -f absent", "absent: cannot read"),
        ("test -m plain.pth -f run/input.json", "does not exist"),
        ("test -m plain.pth -f systems.txt -l systems.txt", "will not be overwritten"),
        ("test -m plain.pth --train-data input.yaml", "YAML"),
        ("test -m plain.pth -s data.lmdb", "LMDB"),
        ("test -m plain.pth -s data.hdf5#/absent", "/absent"),
        ("test -m plain -s data", "plain.pb or plain.pth"),
        ("test -s data", "frozen_model"),
        ("-b jax test -s data", "--backend jax"),
        ("--jax test -s data", "--jax"),
        ("model-devi -m plain.pth dipole.pth -s data", "dipole.pth"),
        (f"model-devi {TWO} -s data --relative -1", "--relative"),
        (f"model-devi {TWO} -s data.hdf5 -o data.hdf5", "will not be overwritten"),
    ],
)
def test_mistakes(command, words):
    Path("plain.pb").touch()
    Path("data.lmdb").mkdir()
    Path("data.lmdb/data.mdb").touch()
    before = sorted(os.listdir())
    assert_one_error(dptab(*shlex.split(command), "--exact"), words)
    assert sorted(os.listdir()) == before


def test_tensors_are_written_in_every_format_as_labels():
    for output in "out.h5", "out.xyz", "stacked --format deepmd/npy":
        assert "Polarizability  RMSE" in run(f"eval polar.pth data/gas --exact -o {output}").stdout
        for atomic in "", "-a":
            report = run(f"test -m polar.pth --exact {atomic} -s", output.split()[0]).stdout
            assert max(numbers(report.splitlines())) < 1e-12
    assert_one_error(dptab("eval", "polar.pth", "data", "-o", "x.h5", "--atom-virial"), "polar")


def test_info_names_what_a_model_is_made_of():
    assert re.search(r"predicts +dipole\n  for +\w", run("info dipole.pth").stdout)
    assert re.search(r"type vectors +\d+ values, ", run("info other.pth --types O H").stdout)
    mixtures = ROOT / "unit_tests/io/models/mixtures/data"
    assert re.search(
        r"member +weight \S+\n  descriptor", run("info", mixtures / "linear_options.dp").stdout
    )
    assert re.search(
        r"pair table +\d+ rows from .*\n  switch", run("info", mixtures / "zbl_options.dp").stdout
    )
    assert_one_error(dptab("info", "other.pth", "--types", "Xe"), "no type Xe")
