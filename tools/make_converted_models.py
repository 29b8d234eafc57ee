#!/usr/bin/env python3
"""Trains a tiny model of each kind with DeePMD-kit, and converts it with `dp convert-backend`.

Writes OUT/NAME.dp, and OUT/NAME.h5 with the frames and the results of the original .pb or .pth
file, to which `dptab eval` can be compared. Prints a line for each kind: the step that failed and
its message, or how far DeePMD-kit's own results for the .dp file are from the original's.

Needs deepmd-kit[cpu,torch].
"""

import argparse
import contextlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from deepmd.infer import DeepPot
from deepmd.main import main as dp

Options = dict[str, Any]

SUFFIXES = {"pt": ".pth", "tf": ".pb"}
PARAMETER_COUNTS = {"fparam": 2, "aparam": 3}
RESULTS = ("energy", "force", "virial", "atom_energy", "atom_virial")

COMMON = {"rcut": 6.0, "rcut_smth": 0.5, "sel": [46, 92], "neuron": [4, 8], "seed": 1}
SE_A = COMMON | {"type": "se_e2_a", "axis_neuron": 3, "type_one_side": False}
SE_A_ONE_SIDE = SE_A | {"type_one_side": True}
SE_R = COMMON | {"type": "se_e2_r", "type_one_side": True}
SE_T = COMMON | {"type": "se_e3", "neuron": [2, 4]}
ATTEN = SE_A | {"type": "se_atten", "sel": 138, "attn": 4, "attn_layer": 0}
ATTEN_V2 = ATTEN | {"type": "se_atten_v2"}
EXCLUDE = {"exclude_types": [[0, 1]]}
FLOAT32 = {"precision": "float32"}


def model(descriptor: Options, fitting: Options | None = None, **more: object) -> Options:
    fitting = {"neuron": [8, 8], "seed": 1} | (fitting or {})
    return {"type_map": ["O", "H"], "descriptor": descriptor, "fitting_net": fitting} | more


KINDS = {
    "se_a_one_side": model(SE_A_ONE_SIDE),
    "se_a_two_sides": model(SE_A | {"resnet_dt": True}),
    "se_a_exclude_one_side": model(SE_A_ONE_SIDE | EXCLUDE),
    "se_a_exclude_two_sides": model(SE_A | EXCLUDE),
    "se_a_parameters": model(SE_A, {f"numb_{k}": n for k, n in PARAMETER_COUNTS.items()}),
    "se_a_atom_ener": model(SE_A | {"set_davg_zero": True}, {"atom_ener": [-430.0, -13.6]}),
    "se_a_float32": model(SE_A | FLOAT32, FLOAT32),
    "se_a_type_embedding": model(SE_A, type_embedding={"neuron": [4], "seed": 1}),
    "se_a_widening_fit": model(SE_A, {"neuron": [4, 8, 8]}),
    "se_a_srtab": model(SE_A, use_srtab="pairs.txt", smin_alpha=0.1, sw_rmin=0.8, sw_rmax=1.2),
    "se_a_compressed": model(SE_A),
    "se_r": model(SE_R),
    "se_r_two_sides": model(SE_R | {"type_one_side": False}),
    "se_r_exclude": model(SE_R | EXCLUDE),
    "se_e3": model(SE_T),
    "se_atten": model(ATTEN),
    "se_atten_strip": model(ATTEN | {"tebd_input_mode": "strip"}),
    "se_atten_v2": model(ATTEN_V2),
    "se_atten_v2_exclude": model(ATTEN_V2 | EXCLUDE),
    "se_atten_v2_compressed": model(ATTEN_V2),
    "se_atten_v2_attention": model(ATTEN_V2 | {"attn_layer": 1}),
    "hybrid": model({"type": "hybrid", "list": [SE_A, SE_R]}),
}


def write_training_data(source: Path, folder: Path) -> None:
    """Copies two frames to dpdata's npy layout, and adds made-up parameters."""
    (folder / "set.000").mkdir(parents=True)
    with h5py.File(source, "r") as file:
        types = file["type.raw"][()]
        arrays = {k: file[f"set.000/{k}.npy"][:2] for k in ("box", "coord", "energy", "force")}
    random = np.random.default_rng(1)
    arrays["fparam"] = random.normal(size=(2, PARAMETER_COUNTS["fparam"]))
    arrays["aparam"] = random.normal(size=(2, len(types) * PARAMETER_COUNTS["aparam"]))
    np.savetxt(folder / "type.raw", types, fmt="%d")
    (folder / "type_map.raw").write_text("O\nH\n")
    for name, array in arrays.items():
        np.save(folder / "set.000" / name, array)


def train(backend: str, kind: str, data: Path) -> Path:
    """Trains, freezes and perhaps compresses in the current folder, and returns the model."""
    training = {
        "model": KINDS[kind],
        "learning_rate": {"type": "exp", "start_lr": 0.02, "stop_lr": 0.01, "decay_steps": 1},
        "loss": {"type": "ener"},
        "training": {
            "training_data": {"systems": [str(data)], "batch_size": 1},
            "numb_steps": 2,
            "seed": 1,
        },
    }
    Path("input.json").write_text(json.dumps(training))
    distances = np.linspace(0, 8, 81)
    np.savetxt("pairs.txt", np.column_stack([distances, *[np.exp(-distances)] * 3]))
    frozen, compressed = (name + SUFFIXES[backend] for name in ("frozen", "compressed"))
    commands = [["train", "input.json"], ["freeze", "-o", frozen]]
    if kind.endswith("_compressed"):
        commands.append(["compress", "-i", frozen, "-o", compressed])
    for command in commands:
        dp([f"--{backend}", *command, "--log-level", "ERROR"])
    return Path(commands[-1][-1])


def evaluate(potential: DeepPot, frame: h5py.Group) -> Options:
    results = potential.eval(
        frame["coord"][()][None],
        frame["box"][()][None] if frame.attrs["periodic"] else None,
        frame["type"][()],
        atomic=True,
        **{name: frame[name][()][None] for name in PARAMETER_COUNTS if name in frame},
    )
    shapes = [(), (-1, 3), (3, 3), (-1,), (-1, 9)]
    return {k: v.reshape(shape) for k, v, shape in zip(RESULTS, results, shapes, strict=True)}


def write_results(original: Path, frames: Path, output: Path) -> None:
    potential = DeepPot(str(original))
    random = np.random.default_rng(2)
    with h5py.File(frames, "r") as source, h5py.File(output, "w") as file:
        file.attrs["model"] = np.bytes_(output.with_suffix(".dp").name)
        for name, given in source.items():
            frame = file.create_group(name)
            frame.attrs.update(given.attrs)
            frame.update({key: given[key][()] for key in ("coord", "type", "box")})
            if count := potential.get_dim_fparam():
                frame["fparam"] = random.normal(size=count)
            if count := potential.get_dim_aparam():
                frame["aparam"] = random.normal(size=(len(given["type"]), count))
            frame.update(evaluate(potential, frame))


def compare(converted: Path, results: Path) -> str:
    """Says how far the converted model is from the original, where no neighbour is dropped."""
    potential = DeepPot(str(converted))
    with h5py.File(results, "r") as file:
        error = max(
            np.abs(evaluate(potential, frame)["atom_energy"] - frame["atom_energy"][()]).max()
            for frame in file.values()
            if not frame.attrs.get("truncated")
        )
    return f"converts; atomic energies change by {error:.1e} eV"


def check(backend: str, kind: str, data: Path, frames: Path, output: Path) -> str:
    converted, results = (output / f"{backend}_{kind}{suffix}" for suffix in (".dp", ".h5"))
    step = "training"
    try:
        original = train(backend, kind, data)
        step = "conversion"
        dp(["convert-backend", str(original), str(converted)])
        step = "evaluation of the original"
        write_results(original, frames, Path(results.name))
        shutil.move(results.name, results)
        step = "evaluation of the converted model"
        return compare(converted, results)
    except Exception as error:  # What DeePMD-kit refuses is part of the answer.
        return f"{step} fails: {type(error).__name__}: {' '.join(str(error).split())[:300]}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("backend", choices=list(SUFFIXES))
    parser.add_argument("data", type=Path, help="labelled water, one system in deepmd/hdf5 format")
    parser.add_argument("frames", type=Path, help="HDF5 with a group per frame, O = 0 and H = 1")
    parser.add_argument("out", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    arguments = parser.parse_args()
    frames, output = arguments.frames.resolve(), arguments.out.resolve()
    output.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as work:
        data = Path(work, "data")
        write_training_data(arguments.data, data)
        for kind in arguments.kinds:
            Path(work, kind).mkdir()
            with contextlib.chdir(Path(work, kind)):
                outcome = check(arguments.backend, kind, data, frames, output)
            print(f"{arguments.backend}_{kind}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
