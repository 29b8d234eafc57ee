"""Checks a user's arrays, and gives them the types and layout that C expects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

NO_TYPE = -1
"""The type of an atom that the model should not see."""


def unmasked(name: str, values: object) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError(f"{name} has masked values")
    return np.asarray(values)


def reals(name: str, values: object) -> NDArray[Any]:
    """An array of numbers keeps its type, so that a large one is not copied."""
    given = unmasked(name, values)
    # NumPy would drop an imaginary part, and count True or a date as a number.
    if given.dtype.kind in "cbmM":
        raise ValueError(f"{name} must hold real numbers, got {given.dtype}")
    return given if given.dtype.kind in "fiu" else given.astype(np.float64)


def for_c(values: NDArray[Any], dtype: type = np.float64) -> NDArray[Any]:
    return np.require(values, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def floats(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = for_c(reals(name, values))
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array


def names_or_integers(types: object) -> NDArray[Any]:
    given = unmasked("types", types)
    if given.size and given.dtype.kind not in "iuU":
        raise TypeError(f"types must be names or integers, got {given.dtype}")
    return given


def find_types(given: NDArray[Any], type_map: Sequence[str]) -> NDArray[np.int32]:
    """The index of each type, or the length of `type_map` for one that the model lacks."""
    if given.dtype.kind == "U":
        names, inverse = np.unique(given, return_inverse=True)
        found = [type_map.index(name) if name in type_map else len(type_map) for name in names]
        return np.array(found, np.int32)[inverse]
    indices = given.astype(np.int32, order="C")
    if given.size and (given.min() < NO_TYPE or given.max() > len(type_map)):
        indices[(given < NO_TYPE) | (given > len(type_map))] = len(type_map)
    return indices


def why_unknown(given: NDArray[Any], type_map: Sequence[str]) -> str:
    """Names the types that the model lacks; empty if there are none."""
    unknown = given[find_types(given, type_map) == len(type_map)]
    if unknown.size == 0:
        return ""
    if given.dtype.kind != "U":
        return f"types must be from -1 to {len(type_map) - 1}, got {unknown[0]}"
    advice = "; name its types with type_map=[...]" if type_map[0] == "Type_0" else ""
    return f"the model has no element {np.unique(unknown).tolist()}, only {list(type_map)}{advice}"


def type_indices(types: object, type_map: Sequence[str]) -> NDArray[np.int32]:
    """The types of one frame, all of which the model must know."""
    given = names_or_integers(types)
    if given.ndim != 1:
        raise ValueError(f"types must have one entry for each atom, got shape {given.shape}")
    indices = find_types(given, type_map)
    if len(type_map) in indices:
        raise ValueError(why_unknown(given, type_map))
    return indices


def atom_parameters(aparam: object, atoms: int, count: int) -> Floats:
    given = np.atleast_1d(unmasked("aparam", aparam))
    shape = (atoms, count)
    if given.shape == (count,):
        given = np.tile(given, (atoms, 1))
    elif given.shape in [(atoms * count,), (1, *shape)]:
        given = given.reshape(shape)
    return floats("aparam", given, shape)


def flags(periodic: ArrayLike) -> NDArray[Any]:
    given = unmasked("periodic", periodic)
    # To Python "F" is true, and so is the 2 in a list of axes.
    if given.dtype.kind not in "biuf" or not ((given == 0) | (given == 1)).all():
        raise ValueError(f"periodic must hold True or False, got {periodic!r}")
    return given


def periodic_axes(periodic: ArrayLike) -> NDArray[np.intc]:
    given = flags(periodic)
    if given.shape not in [(), (3,)]:
        raise ValueError(f"periodic must be one flag or three, got shape {given.shape}")
    return np.full(3, given, dtype=np.intc)


def addresses(*arrays: NDArray[Any] | None) -> list[int | None]:
    return [None if array is None else array.ctypes.data for array in arrays]
