import os
import weakref
from collections.abc import Iterable
from ctypes import c_void_p

from numpy.typing import ArrayLike

from ._batch import Batch, ByFrame, Signature
from ._library import check, library
from ._model import Model, require
from ._results import BatchResults
from ._run import energies_of


class Committee:
    """Energy models that share one copy of the atoms, one neighbour search and one workspace.

    Types are those of the first model. The others' are matched by name, or by number where a model
    names no elements.
    """

    def __init__(self, models: Iterable[Model | str | os.PathLike[str]]) -> None:
        if isinstance(models, str):
            raise TypeError("a committee takes a list of models, not one path")
        self.models = tuple(each if isinstance(each, Model) else Model(each) for each in models)
        if not self.models:
            raise ValueError("a committee needs at least one model")
        for each in self.models:
            require(each, "energy")
        c, count = library(), len(self.models)
        handle = self._handle = c_void_p()
        members = (c_void_p * count)(*(each._handle for each in self.models))
        check(c.dptab_open_committee(members, count, handle))
        weakref.finalize(self, c.dptab_close_committee, handle)
        self._signature = Signature(
            self.models[0].type_map,
            max(each.fparam_count for each in self.models),
            max(each.aparam_count for each in self.models),
            max(1, min(each._signature.batch_atoms for each in self.models) // count),
        )

    def __reduce__(self) -> tuple[type["Committee"], tuple[tuple[Model, ...]]]:
        return type(self), (self.models,)

    def evaluate_batch(
        self,
        types: ByFrame,
        positions: ByFrame,
        cells: ByFrame | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ByFrame | None = None,
        atom_virial: bool = False,
    ) -> list[BatchResults]:
        """As `Model.evaluate_batch`, with one result for each model."""
        batch = Batch(self._signature, types, positions, cells, periodic, fparam, aparam)
        call = library().dptab_evaluate_committee
        return energies_of(call, self._handle, len(self.models), batch, atom_virial)
