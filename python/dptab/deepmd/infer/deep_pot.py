"""Energy models."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._arguments import Floats
from ..._committee import Committee
from ..._library import library
from ..._run import energies_of
from .deep_eval import DeepEval


class DeepPot(DeepEval):
    """An energy model. The keywords of `dptab.Model` are taken too, and `model` is that object."""

    _predicts = "energy"
    # The last one that this model led in `calc_model_devi`, which scripts call in loops.
    _committee: Committee | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_committee": None}

    def eval(
        self,
        coords: ArrayLike,
        cells: ArrayLike | None,
        atom_types: ArrayLike,
        atomic: bool = False,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
        mixed_type: bool = False,
        **others: object,
    ) -> tuple[Floats, ...]:
        """Energies (frames, 1), forces (frames, atoms, 3) and virials (frames, 9).

        With `atomic`, atomic energies (frames, atoms, 1) and virials (frames, atoms, 9) follow. A
        bad frame gets NaN and a warning; if all are bad, that is an error.
        """
        batch = self._batch(coords, cells, atom_types, fparam, aparam, mixed_type, others)
        call = library().dptab_evaluate_batch
        results = energies_of(call, self.model._handle, 1, batch, bool(atomic))[0]
        totals = flat(results.energy, 1), np.asarray(results.forces), flat(results.virial, 1)
        if results.atom_virial is None:
            return totals
        return *totals, flat(results.atom_energy, 2), flat(results.atom_virial, 2)


def flat(values: ArrayLike, kept: int) -> Floats:
    """Joins all axes after the first `kept` into one, which may have length 1."""
    shape = np.shape(values)
    return np.reshape(values, (*shape[:kept], math.prod(shape[kept:])))
