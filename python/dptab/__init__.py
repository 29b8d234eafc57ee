"""Deep Potential models on NumPy arrays.

`dptab.ase` has the ASE calculator, `dptab.deepmd` DeePMD-kit's names, and `dptab.plot` the plots.
"""

from ._arguments import NO_TYPE
from ._committee import Committee
from ._library import DeviceError, DptabWarning, OutOfMemory
from ._library import library as _load
from ._model import Model, Precision
from ._results import BatchDescriptors, BatchResults, BatchTensors, Results, Tensors

__all__ = [
    "NO_TYPE",
    "BatchDescriptors",
    "BatchResults",
    "BatchTensors",
    "Committee",
    "DeviceError",
    "DptabWarning",
    "Model",
    "OutOfMemory",
    "Precision",
    "Results",
    "Tensors",
]

__version__: str = _load().dptab_version().decode()
