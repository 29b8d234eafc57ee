"""A small frame in each format, and runs of `dptab eval` on it."""

import os
import re
from pathlib import Path

import h5py
import numpy as np
from harness import assert_one_error, dptab

TYPES = np.array([1, 0, 1, 1, 0])
POSITIONS = np.array(
    [[0.9, 0.1, 0.2], [0, 0, 0], [-0.3, 0.9, 0.1], [1.7, 1.2, 2.5], [1.1, 1.9, 2.25]]
)
BOX = np.array([[5.5, 0, 0], [0.5, 6, 0], [-1, 0.25, 5]])
LATTICE = 'Lattice="5.5 0 0 0.5 6 0 -1 0.25 5"'
COLUMNS = "Properties=species:S:1:pos:R:3"


def xyz(comment=f"{LATTICE} {COLUMNS}", row="{s} {x} {y} {z}", unit=1):
    lines = [
        row.format(s="OH"[t], number=[8, 1][t], x=x, y=y, z=z)
        for t, (x, y, z) in zip(TYPES, POSITIONS / unit, strict=True)
    ]
    return "\n".join(["5", comment, *lines, ""])


def spaced(values):
    return " ".join(map(str, np.ravel(values)))


def save_text(text, path="in.xyz"):
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def save_tree(tree, path="in.h5"):
    """Keys are the paths of datasets, or "group@attribute". None leaves an entry out."""
    with h5py.File(path, "w") as file:
        for key, value in tree.items():
            group, is_attribute, name = key.partition("@")
            if value is not None and is_attribute:
                file.require_group(group or "/").attrs[name] = value
            elif value is not None:
                file[key] = value
    return path


def frame_group(name="a", **more):
    arrays = {"coord": POSITIONS, "type": TYPES, "box": BOX, **more}
    return {f"{name}/{key}": value for key, value in arrays.items()}


def system(name="", frames=1, **more):
    """In dpdata's layout."""
    arrays = {
        "coord": np.tile(POSITIONS.ravel(), (frames, 1)),
        "box": np.tile(BOX.ravel(), (frames, 1)),
        **more,
    }
    tree = {f"{name}/set.000/{key}.npy": value for key, value in arrays.items()}
    return {**tree, f"{name}/type.raw": TYPES, f"{name}/type_map.raw": np.array([b"O", b"H"])}


def run_eval(*arguments, **options):
    done = dptab("eval", *arguments, **options)
    # A slow machine may take long enough for these.
    done.stderr = re.sub(r"dptab: progress: .*\n", "", done.stderr)
    return done


def read_results(path="out.h5"):
    """The datasets of each frame, by the name of its group."""
    results = {}

    def visit(name, item):
        if isinstance(item, h5py.Group) and ("energy" in item or "atom_tensor" in item):
            results[name] = {key: item[key][()] for key in item}

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return results


def evaluate(frames, *options, model="model.dp", says="", exact=True):
    """`says` is part of the one line expected on standard error."""
    done = run_eval(model, frames, "-o", "out.h5", *options, *(["--exact"] if exact else []))
    assert done.returncode == 0, done.stderr
    assert says in done.stderr and done.stderr.count("\n") == bool(says), done.stderr
    return read_results()


def evaluate_one(frames, *options, **settings):
    (result,) = evaluate(frames, *options, **settings).values()
    return result


def assert_eval_refused(frames, *words, options=(), model="model.dp"):
    """One line names the fault, and the folder stays as it was."""
    Path("out.h5").write_text("earlier results")
    before = sorted(os.listdir())
    assert_one_error(run_eval(model, frames, "-o", "out.h5", *options), *words)
    assert Path("out.h5").read_text() == "earlier results"
    assert sorted(os.listdir()) == before


def assert_near(actual, expected, tolerance=1e-12):
    """Relative where the expected value exceeds 1."""
    assert np.shape(actual) == np.shape(expected)
    error = np.abs(actual - np.asarray(expected)) / np.maximum(np.abs(expected), 1)
    assert error.max(initial=0) <= tolerance


def assert_is_the_frame(result, box=BOX, tolerance=0):
    np.testing.assert_array_equal(result["type"], TYPES)
    assert_near(result["coord"], POSITIONS, tolerance)
    assert_near(result["box"], box, tolerance)


def rmse(done):
    assert done.returncode == 0, done.stderr
    return {k: float(v) for k, v in re.findall(r"^(.*RMSE\S*) *: (\S+)", done.stdout, re.MULTILINE)}
