"""DeePMD-kit's Python interface for inference, computed by dptab.

A script replaces `deepmd` with `dptab.deepmd` in its imports. All names are also here, at the top.
"""

from typing import TYPE_CHECKING

from .infer import DeepDipole, DeepEval, DeepPolar, DeepPot, DeepPotential, calc_model_devi

if TYPE_CHECKING:
    from .calculator import DP as DP

__all__ = ["DeepDipole", "DeepEval", "DeepPolar", "DeepPot", "DeepPotential", "calc_model_devi"]


def __getattr__(name: str) -> type:
    # Only the calculator needs ASE.
    if name == "DP":
        from .calculator import DP

        return DP
    raise AttributeError(f"dptab.deepmd has no {name}; it has {', '.join(__all__)} and DP")
