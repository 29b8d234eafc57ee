#!/usr/bin/env python3
"""Plots time per atom against atom count from the water rows of dptab_benchmark's CSV.

Needs matplotlib.
"""

import argparse
import csv
import re
from pathlib import Path

import matplotlib.pyplot as plt

ROW = re.compile(r"water_(\d+)(k?)_(f64|mixed)")
PEER = "DeePMD-kit, compressed, float64"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--peer-atoms", type=int, default=50_000, help="the most atoms that the peer could run"
    )
    arguments = parser.parse_args()

    lines: dict[str, dict[int, float]] = {PEER: {}, "dptab, f64": {}, "dptab, mixed": {}}
    device = ""
    for row in csv.DictReader(arguments.csv.read_text().splitlines()):
        if match := ROW.fullmatch(row["name"]):
            atoms = int(match[1]) * (1000 if match[2] else 1)
            lines[f"dptab, {match[3]}"][atoms] = 1000 * float(row["ours_ms"]) / atoms
            if row["peer_ms"] and atoms <= arguments.peer_atoms:
                lines[PEER][atoms] = 1000 * float(row["peer_ms"]) / atoms
            device = row["device"]

    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for label, points in lines.items():
        if points:
            axes.loglog(*zip(*sorted(points.items()), strict=True), marker="o", label=label)
    axes.set(xlabel="atoms", ylabel="µs per atom and step", title=f"Water on {device}")
    axes.grid(which="both", alpha=0.25)
    axes.legend()
    figure.savefig(arguments.picture, dpi=110)


if __name__ == "__main__":
    main()
