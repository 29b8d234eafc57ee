"""Takes a batch through the library, and tells of its bad frames once at the end."""

from collections.abc import Callable, Mapping, Sequence
from ctypes import c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Floats, addresses
from ._batch import Batch, Slice
from ._library import (
    BAD_FRAMES,
    ERROR_LENGTH,
    BatchOutputs,
    check,
    last_message,
    library,
    warn,
)
from ._results import BatchDescriptors, BatchResults, BatchTensors

Evaluate = Callable[..., int]
"""dptab_evaluate_batch or dptab_evaluate_committee."""

_BY_FRAME = ("energy", "virial", "tensor")
_MOST_NAMED = 5
# A descriptor is evaluated without tables, and has hundreds of values for each atom.
_DESCRIPTOR_COST = 16


class Run:
    """What went wrong in one batch, for each model."""

    def __init__(self, batch: Batch, models: int = 1) -> None:
        self._batch = batch
        self.errors: list[dict[int, str]] = [{} for _ in range(models)]
        self._truncated = np.zeros((models, batch.frames), np.int64)
        self._warnings: list[str] = []

    def evaluate(
        self,
        call: Evaluate,
        handle: c_void_p,
        part: Slice,
        outputs: Sequence[Mapping[str, Floats]],
    ) -> None:
        """Fills `outputs`, which has the slice's arrays for each model."""
        texts = self._texts_for(part)
        structures = (BatchOutputs * len(outputs))()
        for model, arrays in enumerate(outputs):
            own = {"truncated_atoms": self._truncated[model, part.frames], "errors": texts[model]}
            for name, array in {**arrays, **own}.items():
                setattr(structures[model], name, array.ctypes.data)
        self._record(call(handle, part.inputs(), structures), part, texts)

    def describe(self, handle: c_void_p, part: Slice, values: Floats) -> None:
        texts = self._texts_for(part)
        code = library().dptab_describe_batch(handle, part.inputs(), *addresses(values, texts))
        self._record(code, part, texts)

    def finish(self) -> None:
        # A frame that is bad for several models is told with the first one's reason.
        bad = {frame: why for errors in reversed(self.errors) for frame, why in errors.items()}
        named = "; ".join(f"frame {frame}: {bad[frame]}" for frame in sorted(bad)[:_MOST_NAMED])
        if len(bad) > _MOST_NAMED:
            named += f"; and {len(bad) - _MOST_NAMED} more"
        if self._batch.needs_a_good_frame and 0 < len(bad) == self._batch.frames:
            raise ValueError(bad[0] if len(bad) == 1 else named)
        if bad:
            warn(f"{len(bad)} of {self._batch.frames} frames have NaN for results. {named}")
        if (truncated := np.flatnonzero(self._truncated.any(axis=0))).size:
            warn(
                f"{truncated.size} of {self._batch.frames} frames, first frame {truncated[0]}, have"
                " atoms with more neighbours than the model's sel; the farthest were dropped"
            )
        for line in self._warnings:
            warn(line)

    def _texts_for(self, part: Slice) -> NDArray[np.uint8]:
        return np.empty((len(self.errors), len(part), ERROR_LENGTH), np.uint8)

    def _record(self, code: int, part: Slice, texts: NDArray[np.uint8]) -> None:
        if code < 0 and code != BAD_FRAMES:
            check(code)
        bad = np.argwhere(texts[:, :, 0]).tolist()
        # The message starts with a line for each of the first bad frames, and one for the rest.
        if code != 0:
            self._warnings += last_message().splitlines()[min(len(bad), _MOST_NAMED + 1) :]
        for model, index in bad:
            frame = part.frames.start + index
            text = texts[model, index].tobytes().partition(b"\0")[0].decode(errors="replace")
            self.errors[model][frame] = self._batch.unknown_types_in(frame) or text


def fill(
    call: Evaluate, handle: c_void_p, models: int, batch: Batch, rows: Mapping[str, tuple[int, ...]]
) -> list[dict[str, Any]]:
    """The fields of each model's results; `rows` has their shapes for one frame or atom."""
    arrays = [
        {
            name: np.empty((batch.frames if name in _BY_FRAME else batch.atoms, *row))
            for name, row in rows.items()
        }
        for _ in range(models)
    ]
    run = Run(batch, models)
    for part in batch.slices(batch.signature.batch_atoms):
        span = {name: part.frames if name in _BY_FRAME else part.atoms for name in rows}
        views = [{name: each[name][span[name]] for name in rows} for each in arrays]
        run.evaluate(call, handle, part, views)
    run.finish()
    return [
        {name: each[name] if name in _BY_FRAME else batch.by_frame(each[name]) for name in rows}
        | {"errors": errors}
        for each, errors in zip(arrays, run.errors, strict=True)
    ]


def energies_of(
    call: Evaluate, handle: c_void_p, models: int, batch: Batch, atom_virial: bool
) -> list[BatchResults]:
    rows: dict[str, tuple[int, ...]] = {"energy": (), "forces": (3,), "virial": (3, 3)}
    rows |= {"atom_energy": (), "atom_virial": (3, 3)} if atom_virial else {"atom_energy": ()}
    fields = fill(call, handle, models, batch, rows)
    return [BatchResults(atom_virial=each.pop("atom_virial", None), **each) for each in fields]


def tensors_of(handle: c_void_p, predicts: str, batch: Batch) -> BatchTensors:
    row = (3,) if predicts == "dipole" else (3, 3)
    rows = {"tensor": row, "atom_tensor": row}
    return BatchTensors(**fill(library().dptab_evaluate_batch, handle, 1, batch, rows)[0])


def describe_all(handle: c_void_p, batch: Batch, dtype: type = np.float64) -> BatchDescriptors:
    columns = library().dptab_descriptor_columns(handle)
    values: NDArray[Any] = np.empty((batch.atoms, columns), dtype)
    run = Run(batch)
    for part in batch.slices(batch.signature.batch_atoms // _DESCRIPTOR_COST):
        doubles = np.empty(values[part.atoms].shape)
        run.describe(handle, part, doubles)
        values[part.atoms] = doubles
    run.finish()
    return BatchDescriptors(batch.by_frame(values), run.errors[0])
