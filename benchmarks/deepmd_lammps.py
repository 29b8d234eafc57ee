#!/usr/bin/env python3
"""Times a compressed TensorFlow model under DeePMD-kit's `pair_style deepmd`, on one CPU thread.

Standard input holds the nine numbers of a rectangular cell, and then a line `type x y z` for each
atom, with types from 0. Prints `ms,energy`: the median time of a step with an unchanged neighbour
list with a 2 Å skin, and the energy of the uncompressed model.

Needs deepmd-kit[cpu,lmp] 3.2.0.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

THREADS = ["OMP_NUM_THREADS", "DP_INTRA_OP_PARALLELISM_THREADS", "DP_INTER_OP_PARALLELISM_THREADS"]
STEPS = 2  # in each timing
WARM_UP = 2
SCRIPT = """
units metal
read_data system.data
mass * 1
neighbor 2.0 bin
pair_style deepmd original.pb
pair_coeff * *
run 0
print "energy $(pe:%.17g)"
pair_style none
pair_style deepmd graph.pb
pair_coeff * *
run 0
"""


def run(program: str, *arguments: str) -> str:
    """Returns the output of a program of this Python's environment."""
    command = [str(Path(sys.executable).with_name(program)), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def write_data(path: Path) -> None:
    cell = np.array(sys.stdin.readline().split(), dtype=float).reshape(3, 3)
    atoms = np.loadtxt(sys.stdin, ndmin=2)
    lengths = cell.diagonal()
    if np.any(cell != np.diag(lengths)):
        sys.exit("the cell must be rectangular")
    types = atoms[:, 0].astype(int) + 1
    lines = ["system", "", f"{len(atoms)} atoms", f"{types.max()} atom types"]
    lines += [f"0 {size} {axis}lo {axis}hi" for size, axis in zip(lengths, "xyz", strict=True)]
    lines += ["", "Atoms", ""]
    for index, (x, y, z) in enumerate(atoms[:, 1:] % lengths):
        lines.append(f"{index + 1} {types[index]} {x} {y} {z}")
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, help="an uncompressed .pb file")
    parser.add_argument("--repeats", type=int, default=7, help="timings (default: 7)")
    arguments = parser.parse_args()
    model = arguments.model.resolve()
    os.environ.update(dict.fromkeys(THREADS, "1"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_data(Path("system.data"))
        Path("original.pb").symlink_to(model)
        run("dp", "compress", "-i", str(model), "-o", "graph.pb")
        timings = f"run {STEPS} pre no post no\n" * (WARM_UP + arguments.repeats)
        Path("in.lammps").write_text(SCRIPT + timings)
        log = run("lmp", "-in", "in.lammps")
    seconds = [float(found) for found in re.findall(r"^Loop time of (\S+)", log, re.MULTILINE)]
    (energy,) = re.findall(r"^energy (\S+)$", log, re.MULTILINE)
    print(f"{1e3 * statistics.median(seconds[-arguments.repeats :]) / STEPS:.4f},{energy}")


if __name__ == "__main__":
    main()
