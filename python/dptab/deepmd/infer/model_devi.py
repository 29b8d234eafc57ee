"""How far the models of a committee are from each other, or from labels."""

import os
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..._arguments import Floats, reals
from ..._committee import Committee
from ..._library import library
from ..._run import Run
from ._frames import batch_of, shaped
from .deep_pot import DeepPot

_COLUMNS = [f"{kind}_devi_{of}" for of in "vf" for kind in ("max", "min", "avg")] + ["devi_e"]


def calc_model_devi(
    coord: ArrayLike,
    box: ArrayLike | None,
    atype: ArrayLike,
    models: Iterable[DeepPot],
    fname: str | os.PathLike[str] | None = None,
    frequency: int = 1,
    mixed_type: bool = False,
    fparam: ArrayLike | None = None,
    aparam: ArrayLike | None = None,
    real_data: Mapping[str, ArrayLike | None] | None = None,
    atomic: bool = False,
    relative: float | None = None,
    relative_v: float | None = None,
) -> Floats:
    """A row for each frame, which is also appended to the file `fname`.

    The columns are the step, the largest, least and mean deviation of the virial per atom, the same
    of the forces, that of the energy per atom, and with `atomic` that of each atom's force. With
    `real_data`, they are measured from its "energy", "force" and "virial", unless that is None,
    and not from the mean. Its energy and virial are per atom.
    """
    committee = _committee_of(list(models))
    batch = batch_of(committee._signature, coord, box, atype, fparam, aparam, mixed_type)
    members, atoms = len(committee.models), batch.atoms // max(batch.frames, 1)
    if atoms == 0 < batch.frames:
        raise ValueError("frames without atoms have no deviation")
    rows = {"energy": (1,), "forces": (atoms, 3), "virial": (9,)}
    labels = {} if real_data is None else _labels(real_data, batch.frames, rows)
    if fname:
        # A path that cannot be written should fail before the work.
        open(fname, "a").close()

    table = np.empty((batch.frames, 8 + atoms if atomic else 8))
    table[:, 0] = np.arange(batch.frames) * frequency
    run = Run(batch, members)
    for part in batch.slices(committee._signature.batch_atoms):
        found = {name: np.empty((members, len(part), *row)) for name, row in rows.items()}
        outputs = [{name: found[name][member] for name in rows} for member in range(members)]
        run.evaluate(library().dptab_evaluate_committee, committee._handle, part, outputs)
        found["energy"] /= atoms
        found["virial"] /= atoms
        real = {name: values[part.frames] for name, values in labels.items()}
        forces = calc_model_devi_f(found["forces"], real.get("forces"), relative, atomic)
        virial = calc_model_devi_v(found["virial"], real.get("virial"), relative_v)
        energy = calc_model_devi_e(found["energy"], real.get("energy"))
        table[part.frames, 1:] = np.column_stack([*virial, *forces[:3], energy, *forces[3:]])
    run.finish()
    if fname:
        write_model_devi_out(table, fname, atomic=atomic)
    return table


def calc_model_devi_f(
    fs: ArrayLike,
    real_f: ArrayLike | None = None,
    relative: float | None = None,
    atomic: bool = False,
) -> tuple[Floats, ...]:
    """The largest, least and mean deviation of `fs` (models, frames, atoms, 3) in each frame."""
    variance, centre = _variance(fs, real_f)
    each = np.sqrt(variance.sum(axis=-1))
    if relative is not None:
        each /= np.linalg.norm(centre, axis=-1) + relative
    summary = each.max(axis=-1), each.min(axis=-1), each.mean(axis=-1)
    return (*summary, each) if atomic else summary


def calc_model_devi_v(
    vs: ArrayLike, real_v: ArrayLike | None = None, relative: float | None = None
) -> tuple[Floats, Floats, Floats]:
    """The largest, least and root-mean-square deviation of `vs` (models, frames, 9)."""
    variance, centre = _variance(vs, real_v)
    each = np.sqrt(variance)
    if relative is not None:
        each /= np.linalg.norm(centre, axis=-1, keepdims=True) + relative
    return each.max(axis=-1), each.min(axis=-1), np.sqrt(np.square(each).mean(axis=-1))


def calc_model_devi_e(es: ArrayLike, real_e: ArrayLike | None = None) -> Floats:
    """The deviation of `es` (models, frames, 1) in each frame."""
    deviation: Floats = np.sqrt(_variance(es, real_e)[0])
    return deviation.squeeze(axis=-1)


def write_model_devi_out(
    devi: Floats, fname: str | os.PathLike[str], header: str = "", atomic: bool = False
) -> Floats:
    """Appends the table to the file, below two lines of comment."""
    if devi.ndim != 2 or devi.shape[1] < 8 or (devi.shape[1] > 8) != bool(atomic):
        raise ValueError(
            f"the table must have 8 columns, and more only if atomic; got {devi.shape}"
        )
    names = "".join(f"{name:19}" for name in _COLUMNS + (["atm_devi_f(N)"] if atomic else []))
    formats = ["%12d"] + ["%19.6e"] * (devi.shape[1] - 1)
    with open(fname, "a", encoding="utf-8") as file:
        np.savetxt(file, devi, formats, delimiter="", header=f"{header}\n{'step':10}{names}")
    return devi


def _variance(predictions: ArrayLike, labels: ArrayLike | None) -> tuple[Floats, Floats]:
    """The mean square over the models of the distance from a centre, and that centre."""
    values = reals("the predictions", predictions)
    centre = values.mean(axis=0) if labels is None else np.reshape(labels, values.shape[1:])
    return np.square(values - centre).mean(axis=0), centre


def _labels(
    real_data: Mapping[str, ArrayLike | None], frames: int, rows: Mapping[str, tuple[int, ...]]
) -> dict[str, Floats]:
    labels = {}
    for name, key in {"energy": "energy", "forces": "force", "virial": "virial"}.items():
        values = shaped(f"real_data[{key!r}]", real_data[key], [(frames, *rows[name])])
        if values is not None:
            labels[name] = values
    return labels


def _committee_of(models: list[DeepPot]) -> Committee:
    for each in models:
        if not isinstance(each, DeepPot):
            kind = f"{type(each).__module__}.{type(each).__name__}"
            raise TypeError(f"models must be dptab.deepmd.DeepPot, got {kind}")
    members = tuple(each.model for each in models)
    kept = models[0]._committee if models else None
    if kept is None or kept.models != members:
        kept = Committee(members)
        models[0]._committee = kept
    return kept
