"""Energy models."""

from numpy.typing import ArrayLike

from ..._arguments import Floats
from ..._committee import Committee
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
        rows = {"energy": (1,), "forces": (3,), "virial": (9,)}
        if atomic:
            rows |= {"atom_energy": (1,), "atom_virial": (9,)}
        return self._evaluate(batch, rows)
