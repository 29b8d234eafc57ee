"""Reads frames in the shapes that DeePMD-kit takes, which it tells apart by their sizes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._arguments import reals, unmasked
from ..._batch import Batch, Signature


def batch_of(
    signature: Signature,
    coords: ArrayLike,
    cells: ArrayLike | None,
    atom_types: ArrayLike,
    fparam: ArrayLike | None,
    aparam: ArrayLike | None,
    mixed_type: bool,
) -> Batch:
    types = _types(atom_types, mixed_type)
    atoms = types.shape[-1]
    positions = _positions(coords, atoms)
    frames = len(positions)
    batch = Batch(
        signature,
        types,
        positions,
        cells=shaped("cells", cells, [(3, 3), (frames, 3, 3)]),
        fparam=_parameters("fparam", fparam, (frames, signature.fparam_count)),
        aparam=_parameters("aparam", aparam, (frames, atoms, signature.aparam_count)),
    )
    batch.needs_a_good_frame = True
    return batch


def shaped(
    name: str, values: ArrayLike | None, shapes: list[tuple[int, ...]]
) -> NDArray[Any] | None:
    """Gives the values the first of `shapes` that has their size."""
    if values is None:
        return None
    given = reals(name, values)
    for shape in shapes:
        if given.size == math.prod(shape):
            return given.reshape(shape)
    sizes = " or ".join(" x ".join(map(str, shape)) for shape in shapes)
    raise ValueError(f"{name} must have {sizes} values, got shape {given.shape}")


def _parameters(name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> NDArray[Any] | None:
    """Leading axes may be missing."""
    if shape[-1] == 0:
        if values is not None and np.size(values) > 0:
            raise ValueError(f"the model takes no {name}")
        return None
    given = shaped(name, values, [shape[first:] for first in range(len(shape))])
    return None if given is None else np.broadcast_to(given, shape)


def _types(atom_types: ArrayLike, mixed_type: bool) -> NDArray[Any]:
    types = unmasked("atom_types", atom_types)
    # np.loadtxt reads a type.raw as floats.
    if types.dtype.kind == "f":
        if not (np.isfinite(types) & (types == np.round(types))).all():
            raise ValueError("atom_types must be whole numbers")
        types = types.astype(np.int64)
    if mixed_type and types.ndim > 1:
        return types.reshape(len(types), math.prod(types.shape[1:]))
    if types.squeeze().ndim > 1:
        raise ValueError(
            f"atom_types of shape {types.shape}, a row for each frame, need mixed_type=True"
        )
    return types.ravel()


def _positions(coords: ArrayLike, atoms: int) -> NDArray[Any]:
    given = reals("coords", coords)
    frames = given.size // (3 * atoms) if atoms else len(given)
    # Axes that spell another number of atoms would otherwise be cut into frames at wrong places.
    shapes = [(frames, atoms, 3), (frames, 3 * atoms), (frames * atoms, 3), (frames * atoms * 3,)]
    if _without_ones(given.shape) not in map(_without_ones, shapes):
        raise ValueError(
            f"coords must have shape (frames, {atoms}, 3) or (frames, {3 * atoms}) for {atoms}"
            f" atom_types, got {given.shape}"
        )
    return given.reshape(frames, atoms, 3)


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]
