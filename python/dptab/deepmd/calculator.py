"""Stands in for `deepmd.calculator`."""

# ASE has no annotations.
# mypy: allow-untyped-calls

from collections.abc import Mapping
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator
from numpy.typing import ArrayLike

from .._library import warn
from .._results import Results
from ..ase import DeepPotential
from .infer.deep_eval import Source
from .infer.deep_pot import DeepPot

_OF_CALCULATOR = ("restart", "ignore_bad_restart_file", "atoms", "directory", "fparam", "aparam")


class DP(DeepPotential):
    """`type_dict` maps chemical symbols to type indices; the default comes from the model.

    The keywords of `dptab.Model` are taken too.
    """

    name = "DP"
    implemented_properties = ["energy", "free_energy", "forces", "virial", "stress"]

    def __init__(
        self,
        model: Source,
        label: str = "DP",
        type_dict: Mapping[str, int] | None = None,
        neighbor_list: object = None,
        head: str | None = None,
        nlist_backend: str = "auto",
        **options: object,
    ) -> None:
        own = {name: options.pop(name) for name in _OF_CALCULATOR if name in options}
        self.dp = DeepPot(model, head=head, **options)
        self.model = self.dp.model
        self.type_dict = dict(
            type_dict or {name: t for t, name in enumerate(self.dp.get_type_map())}
        )
        Calculator.__init__(self, label=label, **own)

    def _types_of(self, frame: Atoms) -> ArrayLike:
        symbols = frame.get_chemical_symbols()
        if unknown := sorted(set(symbols) - set(self.type_dict)):
            raise ValueError(f"type_dict has no element {unknown}, only {list(self.type_dict)}")
        return [self.type_dict[symbol] for symbol in symbols]

    def _properties_of(self, frame: Atoms, results: Results) -> dict[str, Any]:
        if frame.pbc.any() and _would_meet_images(frame, self.model.cutoff):
            warn(
                "dptab repeats the cell only where atoms.pbc says so. DeePMD-kit repeats it along"
                " all three vectors, where these atoms may be within reach of their images"
            )
        properties = super()._properties_of(frame, results)
        del properties["energies"]
        if not frame.pbc.any():
            properties.pop("stress", None)
        energy = np.float64(results.energy)
        return properties | {"energy": energy, "free_energy": energy, "virial": results.virial}


def _would_meet_images(frame: Atoms, cutoff: float) -> bool:
    """Whether the vacuum along a vector that does not repeat is thinner than the cutoff."""
    if frame.pbc.all() or frame.cell.rank < 3 or len(frame) == 0:
        return False
    filled = np.ptp(frame.get_scaled_positions(wrap=False), axis=0)
    vacuum = (1 - filled) / frame.cell.reciprocal().lengths()
    return bool((vacuum[~frame.pbc] < cutoff).any())
