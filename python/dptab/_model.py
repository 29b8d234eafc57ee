import os
import weakref
from collections.abc import Sequence
from ctypes import c_void_p
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import addresses, atom_parameters, floats, periodic_axes, type_indices
from ._batch import Batch, ByFrame, Signature
from ._library import (
    PRECISIONS,
    Inputs,
    Options,
    Outputs,
    c_text,
    check,
    library,
    read_file,
    warn,
)
from ._results import BatchDescriptors, BatchResults, BatchTensors, Results, Tensors
from ._run import describe_all, energies_of, tensors_of

Precision = Literal["double", "f64", "mixed", "exact"]
Property = Literal["energy", "dipole", "polarizability"]


class Model:
    """A model file with its tables.

    `tolerance` bounds the error that the tables cause in a force, in eV/Å. `space` is "cuda",
    "hip", "openmp", "threads" or "serial"; the default is the fastest of this build. `type_map`
    gives the elements of a model that names none, and `head` chooses among the models of a
    multi-task checkpoint.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        precision: Precision = "double",
        tolerance: float | None = None,
        space: str | None = None,
        type_map: Sequence[str] | None = None,
        head: str | None = None,
    ) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"precision must be one of {list(PRECISIONS)}, got {precision!r}")
        if tolerance is not None and not tolerance > 0:
            raise ValueError(f"tolerance must be positive, got {tolerance}")
        if type_map is not None and not isinstance(type_map, str):
            type_map = " ".join(type_map)
        name = os.fsdecode(path)
        self._open(name, read_file(name), precision, tolerance, space, type_map, head)

    def _open(
        self,
        path: str,
        contents: bytes,
        precision: Precision,
        tolerance: float | None,
        space: str | None,
        type_map: str | None,
        head: str | None,
    ) -> None:
        c = library()
        options = Options(
            PRECISIONS[precision],
            tolerance or 0.0,
            c_text("space", space),
            c_text("type_map", type_map),
            c_text("head", head),
            contents,
            len(contents),
        )
        handle = self._handle = c_void_p()
        code = c.dptab_open_with(c_text("path", path), options, handle)
        weakref.finalize(self, c.dptab_close, handle)
        check(code)
        self._source: dict[str, Any] = {
            "path": path,
            "contents": contents,
            "precision": precision,
            "tolerance": tolerance,
            "space": space,
            "type_map": type_map,
            "head": head,
        }
        self.type_map: tuple[str, ...] = tuple(
            c.dptab_type_name(handle, index).decode() for index in range(c.dptab_type_count(handle))
        )
        self.cutoff: float = c.dptab_cutoff(handle)
        self.fparam_count: int = c.dptab_fparam_count(handle)
        self.aparam_count: int = c.dptab_aparam_count(handle)
        self.has_default_fparam = bool(c.dptab_has_default_fparam(handle))
        self.has_type_names = bool(c.dptab_has_type_names(handle))
        self.predicts: Property = get_args(Property)[c.dptab_property(handle)]
        self.fitted_types = tuple(
            index for index in range(len(self.type_map)) if c.dptab_type_is_fitted(handle, index)
        )
        self._signature = Signature(
            self.type_map, self.fparam_count, self.aparam_count, c.dptab_batch_atoms(handle)
        )

    # Two objects must not share a handle, and the file may have changed or gone. So a copy is
    # opened from the bytes that were read.
    def __getstate__(self) -> dict[str, Any]:
        return self._source

    def __setstate__(self, source: dict[str, Any]) -> None:
        if "contents" in source:
            self._open(**source)
            return
        only_a_path = f"this pickle from dptab 0.1.0 holds only the path {source['path']}"
        if not os.path.exists(source["path"]):
            raise ValueError(f"{only_a_path}, and that file is gone")
        warn(f"{only_a_path}; the file is read anew, and may have changed since")
        Model.__init__(self, **source)

    def evaluate(
        self,
        types: ArrayLike,
        positions: ArrayLike,
        cell: ArrayLike | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
        atom_virial: bool = False,
    ) -> Results:
        """Evaluates one frame.

        `types` are names from `type_map`, or indices into it. The rows of `cell` are lattice
        vectors; all repeat unless `periodic` marks some. `aparam` has one row for each atom, or
        one for all.
        """
        require(self, "energy")
        indices = type_indices(types, self.type_map)
        atoms = len(indices)
        coordinates = floats("positions", positions, (atoms, 3))
        vectors = None if cell is None else floats("cell", cell, (3, 3))
        repeats = None if periodic is None else periodic_axes(periodic)
        frame = None if fparam is None else floats("fparam", np.ravel(fparam), (self.fparam_count,))
        each = None if aparam is None else atom_parameters(aparam, atoms, self.aparam_count)

        energy, forces, virial = np.empty(()), np.empty((atoms, 3)), np.empty((3, 3))
        energies = np.empty(atoms)
        virials = np.empty((atoms, 3, 3)) if atom_virial else None
        check(
            library().dptab_evaluate(
                self._handle,
                atoms,
                *addresses(indices, vectors, repeats),
                Inputs(*addresses(coordinates, frame, each)),
                Outputs(*addresses(energy, forces, virial, energies, virials)),
            )
        )
        return Results(float(energy), forces, virial, energies, virials)

    def evaluate_batch(
        self,
        types: ByFrame,
        positions: ByFrame,
        cells: ByFrame | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ByFrame | None = None,
        atom_virial: bool = False,
    ) -> BatchResults:
        """Evaluates many frames.

        `positions` is an array (frames, atoms, 3), or a list with an array for each frame. Every
        other argument is as for `evaluate`, and serves all frames, or has an entry for each. A
        cell of None is an open system. A bad frame gets NaN, an entry in `errors` and a warning.
        """
        require(self, "energy")
        batch = Batch(self._signature, types, positions, cells, periodic, fparam, aparam)
        return energies_of(library().dptab_evaluate_batch, self._handle, 1, batch, atom_virial)[0]

    def evaluate_tensor(
        self,
        types: ArrayLike,
        positions: ArrayLike,
        cell: ArrayLike | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
    ) -> Tensors:
        """The dipole or polarizability of one frame, with the arguments of `evaluate`."""
        require(self, "dipole", "polarizability")
        batch = Batch(self._signature, types, [positions], cell, periodic, fparam, aparam)
        batch.needs_a_good_frame = True
        results = tensors_of(self._handle, self.predicts, batch)
        return Tensors(results.tensor[0], results.atom_tensor[0])

    def evaluate_tensor_batch(
        self,
        types: ByFrame,
        positions: ByFrame,
        cells: ByFrame | None = None,
        periodic: ArrayLike | None = None,
        *,
        fparam: ArrayLike | None = None,
        aparam: ByFrame | None = None,
    ) -> BatchTensors:
        """The dipoles or polarizabilities of many frames, given as for `evaluate_batch`."""
        require(self, "dipole", "polarizability")
        batch = Batch(self._signature, types, positions, cells, periodic, fparam, aparam)
        return tensors_of(self._handle, self.predicts, batch)

    def describe_batch(
        self,
        types: ByFrame,
        positions: ByFrame,
        cells: ByFrame | None = None,
        periodic: ArrayLike | None = None,
    ) -> BatchDescriptors:
        """Each atom's descriptor in the model's original channels; see `evaluate_batch`."""
        return describe_all(self._handle, Batch(self._signature, types, positions, cells, periodic))


def require(model: Model, *wanted: Property) -> None:
    """Refuses a model that predicts something else."""
    if model.predicts not in wanted:
        method = "evaluate" if model.predicts == "energy" else "evaluate_tensor"
        stand_in = {"energy": "DeepPot", "dipole": "DeepDipole", "polarizability": "DeepPolar"}
        raise ValueError(
            f"{model._source['path']} predicts the {model.predicts}, not the {' or '.join(wanted)};"
            f" use Model.{method} or dptab.deepmd.{stand_in[model.predicts]}"
        )
