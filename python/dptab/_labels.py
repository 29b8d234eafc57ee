"""Energies, forces and virials from whatever holds them, for the parity plots."""

# ASE has no annotations.
# mypy: allow-untyped-calls

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any

import ase.io
import numpy as np
from ase import Atoms
from ase.calculators.calculator import PropertyNotImplementedError
from ase.stress import voigt_6_to_full_3x3_stress

from ._arguments import Floats
from ._results import BatchResults

_NAMES = {
    "energy": ("energy", "free_energy", "total_energy", "energies"),
    "forces": ("forces", "force"),
    "virial": ("virial", "virials"),
    "stress": ("stress", "stresses"),
}
_LABEL_PREFIXES = ("ref_", "dft_")


@dataclasses.dataclass(frozen=True)
class Quantities:
    """Of all frames in a row. NaN stands for what a frame lacks."""

    atoms: Floats
    """(frames,); NaN unless the source has forces or positions."""
    energy: Floats
    forces: Floats
    """(atoms of all frames, 3), or empty."""
    virial: Floats
    """(frames, 3, 3)"""


def quantities_of(source: object, *, labels: bool = False) -> Quantities:
    """With `labels`, ASE's atoms give what they keep under REF_ or dft_ if they have any."""
    if isinstance(source, str | os.PathLike):
        source = read_frames(source)
    if isinstance(source, Atoms):
        return _of_atoms(source, labels)
    if isinstance(source, BatchResults):
        return _of_arrays(vars(source))
    if isinstance(source, Mapping):
        return _of_arrays(source)
    if isinstance(data := getattr(source, "data", None), dict):  # a system of dpdata
        return _of_arrays(data)
    if isinstance(source, tuple) and source and isinstance(source[0], np.ndarray):
        return _of_arrays(dict(zip(("energy", "forces", "virial"), source, strict=False)))
    # dpdata's MultiSystems can only be indexed.
    if isinstance(source, np.ndarray) or not (
        isinstance(source, Iterable) or hasattr(source, "systems")
    ):
        raise TypeError(f"cannot find energies, forces or virials in a {type(source).__name__}")
    members: Any = source
    parts = [quantities_of(each, labels=labels) for each in members]
    if not parts:
        raise ValueError("there are no frames")
    return Quantities(
        *(np.concatenate([vars(each)[name] for each in parts]) for name in vars(parts[0]))
    )


def read_frames(path: str | os.PathLike[str]) -> list[Atoms]:
    frames = ase.io.read(os.fspath(path), ":", do_not_split_by_at_sign=True)
    return [frames] if isinstance(frames, Atoms) else frames


def has_labels_apart(frame: Atoms) -> bool:
    keys = {key.lower() for key in [*frame.info, *frame.arrays]}
    names = [name for each in _NAMES.values() for name in each]
    return any(prefix + name in keys for prefix in _LABEL_PREFIXES for name in names)


def _find(values: Mapping[str, Any], quantity: str, prefixes: tuple[str, ...] = ("",)) -> Any:  # noqa: ANN401
    keys = (prefix + name for prefix in prefixes for name in _NAMES[quantity])
    return next((values[key] for key in keys if values.get(key) is not None), None)


def _of_arrays(values: Mapping[str, Any]) -> Quantities:
    energy, forces, virial = (_find(values, name) for name in ("energy", "forces", "virial"))
    if energy is None and forces is None and virial is None:
        raise ValueError(f"found no energy, forces or virial among {list(values)}")
    frames = len(next(each for each in (forces, virial, np.ravel(energy)) if each is not None))
    if forces is None and "coords" in values:
        forces = np.broadcast_to(np.nan, np.shape(values["coords"]))
    if forces is None:
        atoms, rows = np.full(frames, np.nan), np.empty((0, 3))
    elif isinstance(forces, np.ndarray):
        atoms, rows = np.full(frames, forces.size / 3 / max(frames, 1)), forces.reshape(-1, 3)
    else:
        atoms = np.array([np.size(each) / 3 for each in forces])
        rows = np.concatenate([np.reshape(each, (-1, 3)) for each in forces])
    return Quantities(
        atoms,
        np.full(frames, np.nan) if energy is None else np.reshape(energy, frames),
        rows,
        np.full((frames, 3, 3), np.nan) if virial is None else np.reshape(virial, (frames, 3, 3)),
    )


def _of_atoms(frame: Atoms, labels: bool) -> Quantities:
    values = {key.lower(): value for key, value in [*frame.arrays.items(), *frame.info.items()]}
    prefixes: tuple[str, ...] = ("",)
    if labels and has_labels_apart(frame):
        prefixes = _LABEL_PREFIXES
    elif frame.calc is not None:
        for name in ("energy", "forces", "stress"):
            try:
                values[name] = frame.calc.get_property(name, frame)
            except PropertyNotImplementedError:
                continue
    energy, forces, virial, stress = (_find(values, name, prefixes) for name in _NAMES)
    if virial is None and stress is not None and frame.cell.rank == 3:
        virial = -np.asarray(stress) * frame.get_volume()
    if np.size(virial) == 6:
        virial = voigt_6_to_full_3x3_stress(virial)
    return Quantities(
        np.array([len(frame)], float),
        np.array([np.nan if energy is None else np.sum(energy)]),
        np.full((len(frame), 3), np.nan) if forces is None else np.reshape(forces, (-1, 3)),
        np.full((1, 3, 3), np.nan) if virial is None else np.reshape(virial, (1, 3, 3)),
    )
