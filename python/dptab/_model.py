import ctypes
import dataclasses
import os
import weakref
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import PRECISIONS, Inputs, Outputs, check, library

Precision = Literal["double", "mixed", "exact"]
Floats = NDArray[np.float64]

NO_TYPE = -1
"""The type of an atom that the model should not see."""


@dataclasses.dataclass(frozen=True)
class Results:
    """In eV and Å."""

    energy: float
    forces: Floats
    """(atoms, 3)"""
    virial: Floats
    """(3, 3); stress is -virial / volume."""
    atom_energy: Floats
    """(atoms,)"""
    atom_virial: Floats | None
    """(atoms, 3, 3), if it was asked for."""


class Model:
    """A .dp file with its tables.

    `tolerance` bounds the error that the tables cause in a force, in eV/Å. `space` is "cuda",
    "hip", "openmp", "threads" or "serial"; the default is the fastest of this build.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        precision: Precision = "double",
        tolerance: float | None = None,
        space: str | None = None,
    ) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"precision must be one of {list(PRECISIONS)}, got {precision!r}")
        if tolerance is not None and not tolerance > 0:
            raise ValueError(f"tolerance must be positive, got {tolerance}")
        c = library()
        handle = self._handle = ctypes.c_void_p()
        code = c.dptab_open(
            os.fsencode(path),
            PRECISIONS[precision],
            tolerance or 0.0,
            space.encode() if space else None,
            ctypes.byref(handle),
        )
        weakref.finalize(self, c.dptab_close, handle)
        check(code)
        self._arguments = {
            "path": os.path.abspath(path),
            "precision": precision,
            "tolerance": tolerance,
            "space": space,
        }
        self.type_map: tuple[str, ...] = tuple(
            c.dptab_type_name(handle, index).decode() for index in range(c.dptab_type_count(handle))
        )
        self.cutoff: float = c.dptab_cutoff(handle)
        self.fparam_count: int = c.dptab_fparam_count(handle)
        self.aparam_count: int = c.dptab_aparam_count(handle)

    # A copy opens the file anew, since two objects must not share a handle.
    def __getstate__(self) -> dict[str, Any]:
        return self._arguments

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Model.__init__(self, **arguments)

    def evaluate(
        self,
        types: ArrayLike,
        positions: ArrayLike,
        cell: ArrayLike | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
        atom_virial: bool = False,
    ) -> Results:
        """Evaluates one frame.

        `types` are names from `type_map`, or indices into it. The rows of `cell` are lattice
        vectors; all repeat unless `periodic` marks some. `aparam` has one row for each atom, or
        one for all.
        """
        indices = self._type_indices(types)
        atoms = len(indices)
        coordinates = _floats("positions", positions, (atoms, 3))
        vectors = None if cell is None else _floats("cell", cell, (3, 3))
        repeats = None if periodic is None else _periodic_axes(periodic)
        frame = (
            None if fparam is None else _floats("fparam", np.ravel(fparam), (self.fparam_count,))
        )
        each = None if aparam is None else self._atom_parameters(aparam, atoms)

        energy, forces, virial = np.empty(()), np.empty((atoms, 3)), np.empty((3, 3))
        energies = np.empty(atoms)
        virials = np.empty((atoms, 3, 3)) if atom_virial else None
        check(
            library().dptab_evaluate(
                self._handle,
                atoms,
                *_addresses(indices, vectors, repeats),
                Inputs(*_addresses(coordinates, frame, each)),
                Outputs(*_addresses(energy, forces, virial, energies, virials)),
            )
        )
        return Results(float(energy), forces, virial, energies, virials)

    def _type_indices(self, types: ArrayLike) -> NDArray[np.int32]:
        given = np.asarray(types)
        if given.ndim != 1:
            raise ValueError(f"types must have one entry for each atom, got shape {given.shape}")
        if given.dtype.kind == "U":
            names, inverse = np.unique(given, return_inverse=True)
            if unknown := [str(name) for name in names if name not in self.type_map]:
                raise ValueError(f"the model has no element {unknown}, only {list(self.type_map)}")
            return np.array([self.type_map.index(name) for name in names], np.int32)[inverse]
        if given.size and given.dtype.kind not in "iu":
            raise TypeError(f"types must be names or integers, got {given.dtype}")
        if (outside := given[(given < NO_TYPE) | (given >= len(self.type_map))]).size:
            raise ValueError(f"types must be from -1 to {len(self.type_map) - 1}, got {outside[0]}")
        return given.astype(np.int32, order="C")

    def _atom_parameters(self, aparam: ArrayLike, atoms: int) -> Floats:
        given = np.atleast_1d(aparam)
        if given.shape == (self.aparam_count,):
            given = np.tile(given, (atoms, 1))
        elif given.shape == (atoms,) and self.aparam_count == 1:
            given = given[:, np.newaxis]
        return _floats("aparam", given, (atoms, self.aparam_count))


def _floats(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array


def _periodic_axes(periodic: ArrayLike) -> NDArray[np.intc]:
    flags = np.asarray(periodic, dtype=bool)
    if flags.shape not in [(), (3,)]:
        raise ValueError(f"periodic must be one flag or three, got shape {flags.shape}")
    return np.full(3, flags, dtype=np.intc)


def _addresses(*arrays: NDArray[Any] | None) -> list[int | None]:
    return [None if array is None else array.ctypes.data for array in arrays]
