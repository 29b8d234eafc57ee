"""What dipoles and polarizabilities have in common."""

from typing import ClassVar, NoReturn

from numpy.typing import ArrayLike

from ..._arguments import Floats
from .deep_eval import DeepEval, missing


class DeepTensor(DeepEval):
    output_tensor_name: ClassVar[str]
    _components: ClassVar[int]

    def eval(
        self,
        coords: ArrayLike,
        cells: ArrayLike | None,
        atom_types: ArrayLike,
        atomic: bool = True,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
        mixed_type: bool = False,
        **others: object,
    ) -> Floats:
        """(frames, atoms, components), with zeros outside `get_sel_type`, or the sum over atoms."""
        batch = self._batch(coords, cells, atom_types, fparam, aparam, mixed_type, others)
        return self._evaluate(batch, {"atom_tensor" if atomic else "tensor": (self._components,)})[
            0
        ]

    def eval_full(self, *args: object, **others: object) -> NoReturn:
        missing("eval_full", f"it has no derivatives of a {self._predicts} by position; use eval")
