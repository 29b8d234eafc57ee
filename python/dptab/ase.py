"""A Deep Potential model as a calculator of the Atomic Simulation Environment."""

# ASE has no annotations.
# mypy: allow-untyped-calls

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from numpy.typing import ArrayLike

from ._model import Model

_PARAMETERS = ("names", "fparam", "aparam")
_VOIGT_ROWS, _VOIGT_COLUMNS = [0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]


class DeepPotential(Calculator):
    """`names` maps chemical symbols to the model's names, where they differ.

    `set` changes `names`, `fparam` or `aparam` later.
    """

    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress"]

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        *,
        names: Mapping[str, str] | None = None,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        super().__init__(names=dict(names or {}), fparam=fparam, aparam=aparam)

    def set(self, **parameters: object) -> dict[str, Any]:
        if unknown := [name for name in parameters if name not in _PARAMETERS]:
            raise TypeError(f"unknown parameters {unknown}; there are {list(_PARAMETERS)}")
        # ASE would not notice that an array it already holds was changed in place.
        self.reset()
        self.parameters.update(parameters)
        return parameters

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
        names = self.parameters["names"]
        results = self.model.evaluate(
            [names.get(symbol, symbol) for symbol in frame.get_chemical_symbols()],
            frame.positions,
            frame.cell.array,
            frame.pbc,
            fparam=self.parameters["fparam"],
            aparam=self.parameters["aparam"],
        )
        self.results = {
            "energy": results.energy,
            "free_energy": results.energy,
            "energies": results.atom_energy,
            "forces": results.forces,
        }
        if volume := abs(np.linalg.det(frame.cell.array)):
            stress = -(results.virial + results.virial.T) / (2 * volume)
            self.results["stress"] = stress[_VOIGT_ROWS, _VOIGT_COLUMNS]
