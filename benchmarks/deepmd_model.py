#!/usr/bin/env python3
"""Times a model in DeePMD-kit's PyTorch backend, for comparison with dptab's evaluator.

The model is compressed at the defaults of `dp compress`. A call is the one that DeePMD-kit's LAMMPS
pair style makes: energy, forces and virial from ghost atoms and a neighbour list with a skin, which
are already on the device. Prints `atoms,ms,energy` for each size, with the median time of eager
mode or TorchScript, whichever is faster. Time and energy are empty where memory runs out.

Needs deepmd-kit[torch] 3.2.0.
"""

import argparse
import itertools
import os
import statistics
import sys
import time
from typing import Any, NamedTuple

import h5py
import numpy as np
import torch
from scipy.spatial import KDTree

SKIN = 2.0  # Å, LAMMPS' default for metal units
COMPRESSION = (5, 0.01, 0.1, -1)  # extrapolation, fine step, coarse step, no overflow check
# TorchScript profiles its first calls and compiles during the next.
WARM_UP_CALLS = {"eager": 1, "script": 4}


class Inputs(NamedTuple):
    """The arguments of `forward_lower`, for a batch of one frame."""

    coordinates: torch.Tensor
    types: torch.Tensor
    neighbours: torch.Tensor
    owners: torch.Tensor


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", help="an uncompressed .dp file")
    parser.add_argument("frames", help="HDF5 with a group per frame")
    parser.add_argument("group", help="a periodic frame with `coord`, `type` and `box`")
    parser.add_argument("--where", choices=["gpu", "cpu"], required=True, help="cpu is one thread")
    parser.add_argument(
        "--copies", nargs=3, type=int, action="append", required=True, metavar=("NX", "NY", "NZ")
    )
    parser.add_argument("--repeats", type=int, default=11, help="timed calls (default: 11)")
    parser.add_argument("--form", choices=list(WARM_UP_CALLS), help="time only this form")
    arguments = parser.parse_args()
    if min(arguments.repeats, *itertools.chain(*arguments.copies)) < 1:
        parser.error("--copies and --repeats must be at least 1")
    return arguments


def load_model(path: str, where: str) -> torch.nn.Module:
    if where == "cpu":
        os.environ.update(
            DEVICE="cpu", DP_INTRA_OP_PARALLELISM_THREADS="1", DP_INTER_OP_PARALLELISM_THREADS="1"
        )
    elif not torch.cuda.is_available():
        sys.exit("--where gpu: PyTorch sees no GPU")
    else:
        os.environ.pop("DEVICE", None)
    # DeePMD-kit reads those variables as it is imported.
    from deepmd.dpmodel.utils.serialization import load_dp_model
    from deepmd.pt.model.model import BaseModel
    from deepmd.pt.utils.env import DEVICE

    stored = load_dp_model(path)
    closest = stored.get("@variables", {}).get("min_nbor_dist")
    if closest is None:
        sys.exit(f"{path} has no min_nbor_dist, which DeePMD-kit needs to compress it")
    model = BaseModel.deserialize(stored["model"]).to(DEVICE)
    model.min_nbor_dist = torch.tensor(float(closest), dtype=torch.float64, device=DEVICE)
    model.enable_compression(*COMPRESSION)
    return model.eval().requires_grad_(False)


def read_frame(path: str, group: str) -> tuple[Any, Any, Any]:
    """Returns fractional coordinates inside the cell, types and the cell."""
    with h5py.File(path, "r") as file:
        if group not in file:
            sys.exit(f"{path} has no group {group}; it has {', '.join(file)}")
        coordinates, types, cell = (file[group][name][()] for name in ("coord", "type", "box"))
    if np.linalg.det(cell) == 0:
        sys.exit(f"{path}: the frame {group} is not periodic")
    return coordinates @ np.linalg.inv(cell) % 1.0, types.astype(np.int64), cell


def make_inputs(frame: tuple[Any, Any, Any], copies: list[int], reach: float) -> Inputs:
    """Repeats the frame, and adds the ghosts and neighbours within `reach`."""
    fractions, types, cell = frame
    shifts = np.array(list(np.ndindex(*copies)))
    fractions = ((fractions + shifts[:, None]) / copies).reshape(-1, 3)
    types = np.tile(types, len(shifts))
    cell = cell * np.array(copies)[:, None]

    margin = reach * np.linalg.norm(np.linalg.inv(cell), axis=0)
    images, owner_lists = [fractions], [np.arange(len(types))]
    for shift in itertools.product(*(range(-n, n + 1) for n in np.ceil(margin).astype(int))):
        if any(shift):
            image = fractions + shift
            near = np.flatnonzero(((image >= -margin) & (image <= 1 + margin)).all(axis=1))
            images.append(image[near])
            owner_lists.append(near)
    coordinates, owners = np.concatenate(images) @ cell, np.concatenate(owner_lists)

    tree, local = KDTree(coordinates), coordinates[: len(types)]
    most = tree.query_ball_point(local, reach, return_length=True, workers=-1).max()
    # The nearest point is the atom itself.
    ranks = list(range(2, max(most, 2) + 1))
    _, neighbours = tree.query(local, ranks, distance_upper_bound=reach, workers=-1)
    neighbours[neighbours == len(coordinates)] = -1
    arrays = (coordinates, types[owners], neighbours, owners)
    return Inputs(*(torch.from_numpy(array)[None] for array in arrays))


def time_calls(
    model: torch.nn.Module, inputs: Inputs, warm_up: int, repeats: int
) -> tuple[float, float]:
    """Returns the median time in ms and the energy."""
    seconds = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        # The result holds the call's graph, which must not stay in memory during the next.
        energy = model.forward_lower(*inputs)["energy"].detach()
        if energy.is_cuda:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[warm_up:]), energy.item()


def is_out_of_memory(error: RuntimeError) -> bool:
    # TorchScript and the CPU's allocator raise a plain RuntimeError.
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))


def main() -> None:
    arguments = parse_arguments()
    frame = read_frame(arguments.frames, arguments.group)
    model = load_model(arguments.model, arguments.where)
    device = model.min_nbor_dist.device
    # As DeePMD-kit's C++ interface sets it.
    torch.jit.set_fusion_strategy([("DYNAMIC", 10)])
    names = [arguments.form] if arguments.form else list(WARM_UP_CALLS)
    forms = {name: torch.jit.script(model) if name == "script" else model for name in names}

    for copies in arguments.copies:
        host_inputs = make_inputs(frame, copies, model.get_rcut() + SKIN)
        atoms = host_inputs.neighbours.shape[1]
        results = []
        for name, form in forms.items():
            torch.cuda.empty_cache()
            try:
                inputs = Inputs(*(tensor.to(device) for tensor in host_inputs))
                results.append(time_calls(form, inputs, WARM_UP_CALLS[name], arguments.repeats))
                print(f"{atoms} atoms, {name}: {results[-1][0]:.3f} ms", file=sys.stderr)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                print(f"{atoms} atoms, {name}: out of memory", file=sys.stderr)
        columns = "{:.4f},{!r}".format(*min(results)) if results else ","
        print(f"{atoms},{columns}", flush=True)


if __name__ == "__main__":
    main()
