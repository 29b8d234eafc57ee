import dataclasses

from ._arguments import Floats

ByAtom = Floats | list[Floats]
"""An array whose first axes are frames and atoms, or a list of frames if the positions were one."""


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


@dataclasses.dataclass(frozen=True)
class Tensors:
    tensor: Floats
    """(3,) for a dipole, (3, 3) for a polarizability: the sum over the atoms."""
    atom_tensor: Floats
    """(atoms, 3) or (atoms, 3, 3); zeros for types outside the model's `fitted_types`."""


@dataclasses.dataclass(frozen=True)
class BatchResults:
    """The fields of `Results`, with the frame as first index."""

    energy: Floats
    forces: ByAtom
    virial: Floats
    atom_energy: ByAtom
    atom_virial: ByAtom | None
    errors: dict[int, str]
    """Why each bad frame has NaN for results."""


@dataclasses.dataclass(frozen=True)
class BatchTensors:
    """The fields of `Tensors`, with the frame as first index."""

    tensor: Floats
    atom_tensor: ByAtom
    errors: dict[int, str]


@dataclasses.dataclass(frozen=True)
class BatchDescriptors:
    values: ByAtom
    """(frames, atoms, columns); zeros for an atom of `NO_TYPE`."""
    errors: dict[int, str]
