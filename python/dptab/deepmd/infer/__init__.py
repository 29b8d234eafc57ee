"""Stands in for `deepmd.infer`."""

from .deep_dipole import DeepDipole
from .deep_eval import DeepEval
from .deep_polar import DeepPolar
from .deep_pot import DeepPot
from .model_devi import calc_model_devi

__all__ = ["DeepDipole", "DeepEval", "DeepPolar", "DeepPot", "DeepPotential", "calc_model_devi"]

DeepPotential = DeepEval
