"""Runs the program, and copies cases of data/ for the tests to vary."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
PROGRAM = str(ROOT / os.environ.get("DPTAB", "build/bin/dptab"))
KINDS = ["se_a", "se_r", "se_t", "se_t_tebd"]
RESULTS = {"out", "dy_dem_x", "dy_dem", "dy_dtwo", "dz_dy"}


def dptab(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


SPACES = re.findall(r"^space +(\w+)", dptab("info").stdout, re.MULTILINE)
assert SPACES, "dptab info lists no space"
HAS_GPU = SPACES[0] in ("cuda", "hip")
on_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
ENGINES = [f"--space={space}" for space in SPACES] + ["--reference"]


@dataclass
class Case:
    arrays: dict
    attrs: dict

    @classmethod
    def load(cls, kind="se_a", name=None):
        with h5py.File(DATA / f"{kind}.h5", "r") as file:
            group = file[name or ("two_embed_n5" if kind == "se_a" else "n5")]
            return cls({key: group[key][()] for key in group}, dict(group.attrs))

    def without(self, *names):
        return Case({k: v for k, v in self.arrays.items() if k not in names}, self.attrs)

    def results(self):
        return {name: array for name, array in self.arrays.items() if name in RESULTS}

    def store(self, group, **options):
        group.attrs.update(self.attrs)
        for name, array in self.arrays.items():
            group.create_dataset(name, data=array, **options)

    def save(self, path="in.h5", group="case", **options):
        with h5py.File(path, "w") as file:
            self.store(file.require_group(group), **options)
        return path


def assert_passes(*arguments):
    done = dptab("check", *arguments)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    assert "PASSED" in done.stdout
    return done.stdout


def assert_fails(*arguments):
    done = dptab("check", *arguments)
    assert (done.returncode, done.stderr) == (1, ""), done.stdout + done.stderr
    assert "FAILED" in done.stdout and "PASSED" not in done.stdout
    return done.stdout


def assert_one_error(done, *words):
    assert done.returncode == 2, done.stdout + done.stderr
    assert done.stderr.startswith("dptab: error: ") and done.stderr.count("\n") == 1, done.stderr
    for word in words:
        assert word in done.stderr


def assert_refused(*words, path="in.h5"):
    """Both commands name the fault in one line, and run leaves the folder as it was."""
    Path("out.h5").write_text("earlier results")
    before = sorted(os.listdir())
    assert_one_error(dptab("run", path, "-o", "out.h5"), path, *words)
    assert_one_error(dptab("check", path), path, *words)
    assert Path("out.h5").read_text() == "earlier results"
    assert sorted(os.listdir()) == before


def assert_close(group, expected, tolerance=1e-12):
    assert {name for name in group if isinstance(group[name], h5py.Dataset)} == set(expected)
    for name, array in expected.items():
        assert group[name].shape == array.shape
        scale = np.abs(array).max(initial=0)
        np.testing.assert_allclose(group[name][()], array, rtol=0, atol=tolerance * scale)


def assert_runs_to(expected, *options, group="case", tolerance=1e-12):
    done = dptab("run", "in.h5", "-o", "out.h5", *options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    with h5py.File("out.h5", "r") as file:
        assert_close(file[group], expected, tolerance)
