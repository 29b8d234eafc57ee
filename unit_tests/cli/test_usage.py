"""Help, version, info and mistakes on the command line."""

import re

import h5py
import pytest
from harness import DATA, SPACES, Case, assert_one_error, assert_passes, dptab


@pytest.mark.parametrize("command", [[], ["eval"], ["run"], ["check"], ["tune"], ["info"]])
def test_help_has_examples(command):
    done = dptab(*command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"Examples:\s+dptab " + "".join(command), done.stdout)


def test_version():
    done = dptab("--version")
    assert done.returncode == 0 and re.fullmatch(r"dptab \d+\.\d+\.\d+\n", done.stdout)


def test_no_subcommand_shows_the_usage():
    done = dptab()
    assert done.returncode == 2 and "Examples:" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["rum"], "rum"),
        (["run", "in.h5"], "--output"),
        (["run", "in.h5", "-o", ""], "--output"),
        (["check"], "CASES"),
        (["check", "in.h5", "more.h5"], "more.h5"),
        (["check", "in.h5", "--space", "gpu"], "serial"),
        (["check", "in.h5", "--precision", "f16"], "f64"),
        (["check", "in.h5", "--tolerance", "-1"], "--tolerance"),
        (["check", "in.h5", "--tolerance", "nan"], "--tolerance"),
        (["check", "in.h5", "--reference", "--space", "cuda"], "--reference"),
    ],
)
def test_mistakes(arguments, word):
    assert_one_error(dptab(*arguments), word)


def test_a_space_that_is_not_built():
    absent = "hip" if "cuda" in SPACES else "cuda"
    done = dptab("check", DATA / "se_r.h5", "--space", absent)
    assert_one_error(done, f"{absent} is not in this build", *SPACES)


def test_the_default_space_is_the_fastest():
    best = next(name for name in ["cuda", "hip", "openmp", "threads", "serial"] if name in SPACES)
    assert f"{best} (default)" in dptab("info").stdout
    assert f"({best})" in assert_passes(DATA / "se_r.h5")


def test_info_lists_what_a_file_holds():
    with h5py.File(Case.load("se_r").save(dtype=">f4"), "a") as file:
        file.create_group("odd").attrs["kind"] = "se_z"
        file["lost"] = h5py.SoftLink("/gone")
    done = dptab("info", "in.h5")
    assert (done.returncode, done.stderr) == (0, "")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    for line in (
        "/case kind se_r",
        "em float32 (3, 5)",
        "/odd unknown kind se_z",
        "/lost broken link",
    ):
        assert line in lines
