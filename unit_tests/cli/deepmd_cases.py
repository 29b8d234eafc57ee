"""Small data sets, and the arguments with which `dp` and dptab are run on them.

Run with a Python that has DeePMD-kit and PyTorch, it records their results in deepmd_cases.json.
The models in deepmd_models/ were generated with DeePMD-kit 3.2.0, and have random weights.
"""

import json
import logging
import os
import re
import shlex
import tempfile
from pathlib import Path

import h5py
import numpy as np

HERE = Path(__file__).resolve().parent
RECORD = HERE / "deepmd_cases.json"
MODELS = {
    "plain.pth": "cli/deepmd_models/pt_se_a.pth",
    "other.pth": "cli/deepmd_models/pt_se_atten_0.pth",
    "options.pth": "io/models/torch/data/pt_se_a_options.pth",
    "dipole.pth": "cli/deepmd_models/pt_dipole.pth",
    "polar.pth": "cli/deepmd_models/pt_polar.pth",
}
COMMITTEE = "model-devi -m plain.pth other.pth"
CASES = {
    "bulk": "test -m options.pth -s ./data/bulk/ -d out.txt -a",
    "folder": "test -m plain.pth -s data",
    "mixed": "test -m plain.pth -s data/mixed -d out",
    "datafile": "test -m plain.pth -f systems.txt -n 1 -d out",
    "hdf5": "--pt test -m plain -s data.hdf5 -n 2",
    "group": "test -m plain.pth -s data.hdf5#/gas",
    "shuffled": "test -m plain.pth -f systems.txt -n 2 --shuffle-test -r -7",
    "training": "test -m plain.pth --train-data run/input.json",
    "validation": "test -m plain.pth --valid-data run/input.json",
    "dipole": "test -m dipole.pth -f tensors.txt -d out",
    "atomic dipole": "test -m dipole.pth -f tensors.txt -d out -a",
    "polar": "test -m polar.pth -s data/gas -d out",
    "atomic polar": "test -m polar.pth -s data/gas -d out -a -n 1",
    "deviation": f"{COMMITTEE} -s data.hdf5 -o out -f 10",
    "atomic deviation": f"{COMMITTEE} -s data/mixed -o out --atomic --relative 0.5 --relative_v 2",
    "real error": f"{COMMITTEE} -s data.hdf5 -o out --real_error --relative 1",
}


def make_system(random, types, frames, periodic=True, **widths):
    """Atoms lie near the corners of a cube, so that none are close."""
    atoms = len(types)
    corners = 1.6 * np.indices((2, 2, 2)).reshape(3, -1).T[:atoms]
    arrays = {"coord": corners.ravel() + random.uniform(-0.2, 0.2, (frames, 3 * atoms))}
    if periodic:
        arrays["box"] = 5 * np.eye(3).ravel() + random.uniform(-0.3, 0.3, (frames, 9))
    widths |= {"energy": 1, "force": 3 * atoms, "fparam": 2, "aparam": 3 * atoms}
    return arrays | {name: random.uniform(0, 1, (frames, n)) for name, n in widths.items()}


def make_systems():
    random = np.random.RandomState(0)
    bulk = make_system(
        random, [0] * 4, 3, virial=9, atom_ener=4, atom_pref=4, dipole=3, atomic_dipole=12
    )
    bulk["numb_copy"] = np.array([[2], [0], [3]])
    tensors = {"dipole": 3, "atom_dipole": 9, "polarizability": 9, "atomic_polarizability": 27}
    gas = make_system(random, [0] * 3, 3, periodic=False, virial=9, **tensors)
    mixed = make_system(random, [0] * 5, 2)
    mixed["real_atom_types"] = np.array([[0, 1, 2, 1, -1], [2, 2, 1, -1, -1]])
    return {
        "bulk": ([0, 1, 2, 0], ["H", "O", "C"], bulk),
        "gas": ([1, 0, 1], ["O", "H"], gas),
        "mixed": ([0] * 5, ["C", "O", "H"], mixed),
    }


def make_files():
    """Fills the current folder."""
    for name, path in MODELS.items():
        os.symlink(HERE.parent / path, name)
    with h5py.File("data.hdf5", "w") as file:
        for name, (types, names, arrays) in make_systems().items():
            folder = Path("data", name)
            for index, rows in enumerate([slice(0, 1), slice(1, None)]):
                (folder / f"set.00{index}").mkdir(parents=True)
                for key, values in arrays.items():
                    np.save(folder / f"set.00{index}/{key}.npy", values[rows])
                    file[f"{name}/set.00{index}/{key}.npy"] = values[rows]
            np.savetxt(folder / "type.raw", types, fmt="%d")
            np.savetxt(folder / "type_map.raw", names, fmt="%s")
            file[f"{name}/type.raw"] = types
            file[f"{name}/type_map.raw"] = np.array(names, "S")
            if "box" not in arrays:
                (folder / "nopbc").touch()
                file[f"{name}/nopbc"] = True
    Path("systems.txt").write_text("data/gas\ndata.hdf5#/bulk\ndata/mixed\n")
    Path("tensors.txt").write_text("data/gas\ndata/bulk\n")
    training = {
        "training_data": {"systems": ["../data/mixed", "../data/gas"]},
        "validation_data": {"systems": "..", "rglob_patterns": ["data/[bg]*", "gas"]},
        "numb_steps": 1,
    }
    Path("run").mkdir()
    model = {"descriptor": {"type": "se_e2_a"}}
    Path("run/input.json").write_text(
        json.dumps({"model": model, "learning_rate": {}, "training": training})
    )


def outcome(lines):
    """The report's blocks, whose order in `dp` is that of the file system, and the files."""
    kept = [line for line in lines if re.match(r"# |[A-Z][a-z]+ .*(MAE|RMSE)", line)]
    text = "\n".join(kept).replace(os.getcwd() + "/", "")
    blocks = re.split(r"(?m)^# -+ *$\n?", text)
    files = {
        path.name: path.read_text("utf-8").splitlines() for path in sorted(Path().glob("out*"))
    }
    return {"report": [line for block in sorted(blocks) for line in block.splitlines()], **files}


def record():
    import torch
    from deepmd.entrypoints.main import main
    from deepmd.main import parse_args

    lines = []
    handler = logging.Handler()
    handler.emit = lambda entry: lines.append(entry.getMessage())
    for name in "deepmd.entrypoints.test", "deepmd.infer.model_test":
        logging.getLogger(name).addHandler(handler)
        logging.getLogger(name).setLevel(logging.INFO)
    results = {}
    with tempfile.TemporaryDirectory() as folder, torch.jit.optimized_execution(False):
        os.chdir(folder)
        make_files()
        for name, command in CASES.items():
            main(parse_args(shlex.split(command)))
            results[name] = outcome(lines)
            lines.clear()
            for path in Path().glob("out*"):
                path.unlink()
    RECORD.write_text(json.dumps(results, indent=0, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    record()
