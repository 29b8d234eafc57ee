"""The driver "dptab" of dpdata, which finds this module through the package's entry point."""

from typing import Any

import numpy as np
from dpdata.driver import Driver

from ._arguments import NO_TYPE, find_types
from ._model import require
from .deepmd.infer.deep_eval import Source, open_model
from .deepmd.infer.deep_pot import DeepPot


@Driver.register("dptab")
class DptabDriver(Driver):  # type: ignore[misc]
    """Labels systems with a model, given as a path, a `Model` or a `DeepPot`.

    The argument has the name that it has in DeePMD-kit's driver. The keywords are `Model`'s.
    """

    def __init__(self, dp: Source | DeepPot, **options: object) -> None:
        self.model = open_model(dp.model if isinstance(dp, DeepPot) else dp, options)
        require(self.model, "energy")

    def label(self, data: dict[str, Any]) -> dict[str, Any]:
        """Elements are matched by name. A bad frame gets NaN and a warning."""
        # A system in the mixed layout has a placeholder in `atom_names`.
        prefix = "real_" if "real_atom_types" in data else ""
        types = np.asarray(data[f"{prefix}atom_types"], int)
        names = np.array(data[f"{prefix}atom_names"], str)
        if prefix:
            # The entry after the last serves the virtual atoms, whose type is -1.
            types = np.append(find_types(names, self.model.type_map), NO_TYPE)[types]
        results = self.model.evaluate_batch(
            types if prefix else names[types],
            np.asarray(data["coords"]),
            None if data.get("nopbc") else data["cells"],
            fparam=data.get("fparam") if self.model.fparam_count else None,
            aparam=data.get("aparam") if self.model.aparam_count else None,
        )
        return data | {
            "energies": results.energy,
            "forces": results.forces,
            "virials": results.virial,
        }
