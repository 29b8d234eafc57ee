"""A user's frames, which reach the library in slices.

Python sees Ctrl-C only between calls of the library. Slices also bound the copies that other number
types and layouts need, so a batch may lie in a memory-mapped file.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import (
    Floats,
    addresses,
    atom_parameters,
    find_types,
    flags,
    for_c,
    names_or_integers,
    reals,
    type_indices,
    why_unknown,
)
from ._library import BatchInputs
from ._results import ByAtom

ByFrame = ArrayLike | Sequence[ArrayLike | None]
_Rows = NDArray[Any] | list[NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Signature:
    """What a model or a committee takes."""

    type_map: tuple[str, ...]
    fparam_count: int
    aparam_count: int
    batch_atoms: int


@dataclasses.dataclass(frozen=True)
class Slice:
    frames: slice
    atoms: slice
    arrays: tuple[NDArray[Any] | None, ...]
    """Those of `BatchInputs`, in its order."""

    def __len__(self) -> int:
        return int(self.frames.stop - self.frames.start)

    def inputs(self) -> BatchInputs:
        return BatchInputs(len(self), *addresses(*self.arrays))


class Batch:
    """Checks that the arguments of `Model.evaluate_batch` fit together, before any work is done."""

    needs_a_good_frame = False
    """Whether it is an error, and not a warning, if all frames are bad."""

    def __init__(
        self,
        signature: Signature,
        types: ByFrame,
        positions: ByFrame,
        cells: ByFrame | None = None,
        periodic: ArrayLike | None = None,
        fparam: ArrayLike | None = None,
        aparam: ByFrame | None = None,
    ) -> None:
        self.signature = signature
        self._positions = _positions(positions)
        self.frames = len(self._positions)
        if isinstance(self._positions, list):
            self._sizes = np.array([len(each) for each in self._positions], np.int64)
        else:
            self._sizes = np.broadcast_to(self._positions.shape[1], self.frames)
        self._first_atom = np.concatenate([[0], np.cumsum(self._sizes)])
        self.atoms = int(self._first_atom[-1])
        self._types = self._read_types(types)
        self._cells, self._periodic = self._read_cells(cells, periodic)
        self._fparam = None if fparam is None else self._read_fparam(fparam)
        self._aparam = None if aparam is None else self._read_aparam(aparam)

    def slices(self, most_atoms: int) -> Iterator[Slice]:
        start = 0
        while start < self.frames:
            first = self._first_atom[start]
            fitting = int(np.searchsorted(self._first_atom, first + most_atoms, "right")) - 1
            stop = max(start + 1, min(fitting, start + most_atoms))
            frames = slice(start, stop)
            arrays = (
                for_c(self._first_atom[start : stop + 1] - first, np.int64),
                find_types(_joined(self._types[frames]), self.signature.type_map),
                for_c(_joined(self._positions[frames])),
                None if self._cells is None else for_c(self._cells[frames]),
                None if self._periodic is None else for_c(self._periodic[frames], np.intc),
                None if self._fparam is None else for_c(self._fparam[frames]),
                None if self._aparam is None else for_c(_joined(self._aparam[frames])),
            )
            yield Slice(frames, slice(first, self._first_atom[stop]), arrays)
            start = stop

    def by_frame(self, values: Floats) -> ByAtom:
        """Views of a row for each atom, arranged as the positions were."""
        if isinstance(self._positions, list):
            return [values[a:b] for a, b in itertools.pairwise(self._first_atom)]
        return values.reshape(self._positions.shape[:2] + values.shape[1:])

    def unknown_types_in(self, frame: int) -> str:
        return why_unknown(self._types[frame], self.signature.type_map)

    def _read_types(self, types: ByFrame) -> _Rows:
        rows: _Rows
        if _is_list_of_rows(types):
            rows = [names_or_integers(each) for each in _entries(types)]
            if len({each.dtype.kind == "U" for each in rows if each.size}) > 1:
                raise TypeError("types must be names in all frames, or integers in all")
        else:
            rows = names_or_integers(types)
            if rows.ndim < 2:
                shared = type_indices(rows, self.signature.type_map)
                rows = np.broadcast_to(shared, (self.frames, len(shared)))
        self._require_rows("types", rows, ())
        return rows

    def _read_cells(
        self, cells: ByFrame | None, periodic: ArrayLike | None
    ) -> tuple[NDArray[Any] | None, NDArray[Any] | None]:
        repeats = None if periodic is None else flags(periodic)
        if repeats is not None:
            three = np.broadcast_to(repeats, 3) if repeats.ndim == 0 else repeats
            repeats = self._for_each_frame("periodic", three, (3,))
        if cells is None:
            return None, repeats
        if _is_list(cells) and any(each is None for each in _entries(cells)):
            if repeats is None:
                repeats = np.array([[each is not None] * 3 for each in _entries(cells)])
            # A cell of zeros is refused in a frame that is marked as periodic.
            cells = [np.zeros((3, 3)) if each is None else each for each in _entries(cells)]
        return self._for_each_frame("cells", reals("cells", cells), (3, 3)), repeats

    def _read_fparam(self, fparam: ArrayLike) -> NDArray[Any]:
        count = _taken("fparam", self.signature.fparam_count)
        given = np.atleast_1d(reals("fparam", fparam))
        if count == 1 and given.shape == (self.frames,):
            given = given[:, np.newaxis]
        return self._for_each_frame("fparam", given, (count,))

    def _read_aparam(self, aparam: ByFrame) -> _Rows:
        count = _taken("aparam", self.signature.aparam_count)
        rows: _Rows
        if _is_list_of_rows(aparam) and len({np.shape(each) for each in _entries(aparam)}) > 1:
            rows = [reals("aparam", each) for each in _entries(aparam)]
            rows = [each[:, np.newaxis] if each.ndim == 1 else each for each in rows]
        else:
            rows = np.atleast_1d(reals("aparam", aparam))
            if rows.shape == (count,) and isinstance(self._positions, list):
                rows = [np.broadcast_to(rows, (atoms, count)) for atoms in self._sizes]
            elif self.frames == 0:
                return []
            elif count == 1 and rows.shape == (self.frames, self._sizes[0]):
                rows = rows[..., np.newaxis]
            elif rows.ndim < 3:
                shared = atom_parameters(rows, self._sizes[0], count)
                rows = np.broadcast_to(shared, (self.frames, *shared.shape))
        self._require_rows("aparam", rows, (count,))
        return rows

    def _for_each_frame(self, name: str, given: NDArray[Any], one: tuple[int, ...]) -> NDArray[Any]:
        each = (self.frames, *one)
        if self.frames == 0 and given.size == 0:
            return np.empty(each)
        if given.shape not in (one, each):
            raise ValueError(f"{name} must have shape {one} or {each}, got {given.shape}")
        return np.broadcast_to(given, each)

    def _require_rows(self, name: str, rows: _Rows, row: tuple[int, ...]) -> None:
        """Each frame must have a row for each of its atoms."""
        if len(rows) != self.frames:
            raise ValueError(f"{name} has {len(rows)} frames, and positions {self.frames}")
        alike = not isinstance(rows, list) and not isinstance(self._positions, list)
        for frame, each in enumerate(rows[:1] if alike else rows):
            if each.shape != (shape := (int(self._sizes[frame]), *row)):
                raise ValueError(f"frame {frame}: {name} must have shape {shape}, got {each.shape}")


def _positions(positions: ByFrame) -> _Rows:
    if not _is_list(positions):
        stacked = reals("positions", positions)
        if stacked.ndim != 3 or stacked.shape[2] != 3:
            raise ValueError(f"positions must have shape (frames, atoms, 3), got {stacked.shape}")
        return stacked
    frames = [reals("positions", each) for each in _entries(positions)]
    for frame, each in enumerate(frames):
        if each.ndim != 2 or each.shape[1] != 3:
            raise ValueError(
                f"frame {frame}: positions must have shape (atoms, 3), got {each.shape}"
            )
    return frames


def _taken(name: str, count: int) -> int:
    if count == 0:
        raise ValueError(f"the model takes no {name}")
    return count


def _is_list(values: object) -> bool:
    """NumPy keeps arrays of different lengths in an array of objects."""
    return isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object)


def _entries(values: Any) -> Sequence[Any]:  # noqa: ANN401
    entries: Sequence[Any] = values
    return entries


def _is_list_of_rows(values: object) -> bool:
    return _is_list(values) and len(_entries(values)) > 0 and np.ndim(_entries(values)[0]) > 0


def _joined(rows: _Rows) -> NDArray[Any]:
    if not isinstance(rows, list):
        return rows.reshape(rows.shape[0] * rows.shape[1], *rows.shape[2:])
    # An empty list of types is an array of floats.
    return np.concatenate([each for each in rows if each.size] or rows)
