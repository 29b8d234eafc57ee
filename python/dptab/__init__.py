"""Deep Potential models on NumPy arrays. `dptab.ase` has the ASE calculator."""

from ._library import DptabWarning
from ._model import NO_TYPE, Model, Precision, Results

__all__ = ["NO_TYPE", "DptabWarning", "Model", "Precision", "Results"]
