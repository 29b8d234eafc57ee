"""The driver "dptab" of dpdata, which finds this module through the package's entry point."""

import copy
from typing import Any

import numpy as np
from dpdata.driver import Driver

from ._model import require
from .deepmd.infer.deep_eval import Source, open_model
from .deepmd.infer.deep_pot import DeepPot


@Driver.register("dptab")
class DptabDriver(Driver):
    """Labels systems with a model, given as a path, a `Model` or a `DeepPot`.

    The argument has the name that it has in DeePMD-kit's driver. The keywords are `Model`'s.
    """

    def __init__(self, dp: Source | DeepPot, **options: object) -> None:
        self.model = open_model(dp.model if isinstance(dp, DeepPot) else dp, options)
        require(self.model, "energy")

    def label(self, data: dict[str, Any]) -> dict[str, Any]:
        """Elements are matched by name. A bad frame gets NaN and a warning."""
        results = self.model.evaluate_batch(
            np.array(data["atom_names"], str)[np.asarray(data["atom_types"], int)],
            np.asarray(data["coords"]),
            None if data.get("nopbc") else data["cells"],
            fparam=data.get("fparam") if self.model.fparam_count else None,
            aparam=data.get("aparam") if self.model.aparam_count else None,
        )
        return copy.deepcopy(data) | {
            "energies": results.energy,
            "forces": results.forces,
            "virials": results.virial,
        }
