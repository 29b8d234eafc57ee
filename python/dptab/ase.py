"""A Deep Potential model as a calculator of the Atomic Simulation Environment."""

# ASE has no annotations.
# mypy: allow-untyped-calls

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from numpy.typing import ArrayLike, NDArray

from ._library import warn
from ._model import Model, require
from ._results import Results

_PARAMETERS = ("names", "fparam", "aparam")
_VOIGT_ROWS, _VOIGT_COLUMNS = [0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]


class DeepPotential(Calculator):
    """`names` maps chemical symbols to the model's names, where they differ.

    `fparam` and `aparam` are those given here, or else those in `atoms.info`, as for DeePMD-kit's
    calculator. `set` changes `names`, `fparam` or `aparam` later.
    """

    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress"]
    # The parameters behind `results`. A calculator from a pickle may have none of its own.
    _used: Mapping[str, NDArray[Any] | None] = {}

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        *,
        names: Mapping[str, str] | None = None,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        require(self.model, "energy")
        super().__init__(names=dict(names or {}), fparam=fparam, aparam=aparam)

    def set(self, **parameters: object) -> dict[str, Any]:
        if unknown := [name for name in parameters if name not in _PARAMETERS]:
            raise TypeError(f"unknown parameters {unknown}; there are {list(_PARAMETERS)}")
        # ASE would not notice that an array it already holds was changed in place.
        self.reset()
        self.parameters.update(parameters)
        return parameters

    def check_state(self, atoms: Atoms, tol: float = 1e-15) -> list[str]:
        """ASE does not compare `atoms.info`, and would keep the results of other parameters."""
        changes: list[str] = list(super().check_state(atoms, tol))
        now = self._parameters_for(atoms)
        return changes + [name for name in now if not _same(now[name], self._used.get(name))]

    def _parameters_for(self, atoms: Atoms) -> dict[str, NDArray[Any] | None]:
        """Copies, since the user may change an array in place."""
        chosen = {}
        counts = {"fparam": self.model.fparam_count, "aparam": self.model.aparam_count}
        for name, count in counts.items():
            given = self.parameters.get(name)
            # Structures that were made for another model may hold what this one does not take.
            stored = _stored(atoms, name) if count else None
            if given is not None and stored is not None and not _same(given, stored):
                warn(f"the calculator's {name} overrides the one that the atoms hold")
            value = stored if given is None else given
            chosen[name] = None if value is None else np.array(value, subok=True)
        return chosen

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        frame = self.atoms
        if frame is None:
            raise ValueError("the calculator has been given no atoms")
        self.results = {}
        self._used = self._parameters_for(frame)
        results = self.model.evaluate(
            self._types_of(frame),
            frame.positions,
            frame.cell.array,
            frame.pbc,
            fparam=self._used["fparam"],
            aparam=self._used["aparam"],
        )
        self.results = self._properties_of(frame, results)

    def _types_of(self, frame: Atoms) -> ArrayLike:
        names = self.parameters["names"]
        return [names.get(symbol, symbol) for symbol in frame.get_chemical_symbols()]

    def _properties_of(self, frame: Atoms, results: Results) -> dict[str, Any]:
        properties = {
            "energy": results.energy,
            "free_energy": results.energy,
            "energies": results.atom_energy,
            "forces": results.forces,
        }
        if volume := abs(np.linalg.det(frame.cell.array)):
            stress = -(results.virial + results.virial.T) / (2 * volume)
            properties["stress"] = stress[_VOIGT_ROWS, _VOIGT_COLUMNS]
        return properties


def _stored(atoms: Atoms, name: str) -> ArrayLike | None:
    """A column of an extended XYZ file ends up in `atoms.arrays`."""
    in_info: ArrayLike | None = atoms.info.get(name)
    column: ArrayLike | None = atoms.arrays.get(name) if name == "aparam" else None
    if in_info is not None and column is not None and not _same(in_info, column):
        raise ValueError(f"atoms.info and atoms.arrays hold different values of {name}")
    return column if in_info is None else in_info


def _same(first: ArrayLike | None, second: ArrayLike | None) -> bool:
    if first is None or second is None:
        return first is second
    return np.array_equal(np.ravel(first), np.ravel(second))
