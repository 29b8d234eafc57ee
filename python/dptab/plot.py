"""Parity plots and histograms of a committee's deviations. They need `dptab[plot]`."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

try:
    from matplotlib import colors, pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._labels import has_labels_apart, quantities_of, read_frames
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}; install dptab[plot]", name=error.name) from error

from ._arguments import Floats

__all__ = ["deviations", "parity"]

Path = str | os.PathLike[str]

_BLUE, _GREEN, _ORANGE, _RED = "#0072b2", "#009e73", "#e69f00", "#d55e00"
# Beyond this many, dots hide each other, and a panel shows their density.
_MOST_DOTS = 5000
_DENSITY = colors.LinearSegmentedColormap.from_list("density", ["#56b4e9", _BLUE, "#001a33"])
_MAX_DEVI_F = 4


def parity(labels: object, predictions: object = None, *, path: Path | None = None) -> Figure:
    """Draws predictions against labels: a panel each for energy, force and virial, if both have it.

    Each is a dpdata system or `MultiSystems`, ASE's atoms or a file of them, a `BatchResults`, what
    `DeepPot.eval` returns, or a dict of such arrays. An XYZ file from `dptab eval` holds both.
    The figure is saved if there is a `path`, and otherwise left open for `pyplot.show`.
    """
    if predictions is None:
        labels = predictions = (
            read_frames(labels) if isinstance(labels, str | os.PathLike) else labels
        )
        if not isinstance(labels, list) or not any(map(has_labels_apart, labels)):
            raise ValueError("give predictions too, or frames with labels such as REF_energy")
        labels = predictions = [frame for frame in labels if has_labels_apart(frame)]
    true, found = quantities_of(labels, labels=True), quantities_of(predictions)
    if len(true.atoms) != len(found.atoms):
        raise ValueError(
            f"there are {len(true.atoms)} frames of labels and {len(found.atoms)} of predictions"
        )
    if (differing := np.flatnonzero(abs(true.atoms - found.atoms) > 0)).size:
        raise ValueError(f"labels and predictions differ in the atoms of frame {differing[0]}")
    atoms = np.fmax(true.atoms, found.atoms)
    per_atom = "" if np.isnan(atoms).any() else "/atom"
    atoms = np.maximum(atoms, 1) if per_atom else np.ones_like(atoms)

    def virial(values: Floats) -> Floats:
        # Files disagree on rows and columns, and a stress has only the symmetric part.
        symmetric: Floats = np.add(values, values.transpose(0, 2, 1), dtype=np.float64)
        symmetric /= 2 * atoms[:, np.newaxis, np.newaxis]
        return symmetric

    panels = [
        ("Energy", f"eV{per_atom}", true.energy / atoms, found.energy / atoms),
        ("Force", "eV/Å", true.forces, found.forces),
        ("Virial", f"eV{per_atom}", virial(true.virial), virial(found.virial)),
    ]
    panels = [
        each
        for each in panels
        if each[2].shape == each[3].shape and np.isfinite(each[2] + each[3]).any()
    ]
    if not panels:
        raise ValueError("labels and predictions have no energy, force or virial in common")
    size = (3.9 * len(panels), 3.7)
    figure, axes = pyplot.subplots(
        1, len(panels), figsize=size, layout="constrained", squeeze=False
    )
    for panel, (title, unit, x, y) in zip(axes[0], panels, strict=True):
        _draw_parity(panel, title, unit, x, y)
    return _finished(figure, path)


def deviations(
    table: ArrayLike | Path | Sequence[Path],
    trust: tuple[float, float] = (0.05, 0.15),
    *,
    path: Path | None = None,
) -> Figure:
    """Draws the histogram of max_devi_f, with the share of frames that each trust level cuts off.

    `table` is what `calc_model_devi` returns, that column alone, or one or more files such as
    model_devi.out. A frame without a finite deviation counts as failed. `path` is as for `parity`.
    """
    low, high = trust
    if not 0 <= low < high < np.inf:
        raise ValueError(f"trust must be two rising levels from 0, got {trust}")
    values = _largest_force_deviations(table)
    is_accurate, is_candidate = values < low, (low <= values) & (values < high)
    groups = {
        "accurate": (is_accurate, _GREEN),
        "candidate": (is_candidate, _ORANGE),
        "failed": (~is_accurate & ~is_candidate, _RED),
    }
    # A few frames that blew up must not squeeze the rest into one bar.
    finite = values[np.isfinite(values)]
    bulk = 2 * np.quantile(finite, 0.75, method="lower") if finite.size else 0
    end = np.clip(1.02 * finite.max(initial=0), 1.25 * high, max(3 * high, bulk))
    width = end / np.clip(2 * np.sqrt(values.size), 20, 80)
    figure, axes = pyplot.subplots(figsize=(6.4, 3.7), layout="constrained")
    ends = (0, low, high, end)
    for (name, (chosen, colour)), start, stop in zip(groups.items(), ends, ends[1:], strict=False):
        label = f"{name}: {chosen.sum():,} ({chosen.mean():.1%})"
        # No bar straddles a level, so the widths differ a little.
        edges = np.linspace(
            start, max(stop, np.nextafter(start, 1)), max(1, round((stop - start) / width)) + 1
        )
        counts = np.histogram(values[chosen & (values <= end)], edges)[0]
        axes.bar(
            edges[:-1],
            counts,
            np.diff(edges),
            align="edge",
            color=colour,
            label=label,
            edgecolor="white",
            linewidth=0.4,
        )
    for level in trust:
        axes.axvline(level, color="0.25", linestyle="--", linewidth=1)
    axes.secondary_xaxis("top").set_xticks(trust, [f"{level:g}" for level in trust])
    beyond = np.count_nonzero(~(values <= end))
    axes.legend(title=f"{beyond:,} beyond the axis" if beyond else None, framealpha=0.9)
    axes.set(xlim=(0, end), xlabel="Largest force deviation of a frame (eV/Å)", ylabel="Frames")
    axes.locator_params("y", integer=True)
    return _finished(figure, path)


def _draw_parity(axes: Axes, title: str, unit: str, x: Floats, y: Floats) -> None:
    lost = np.count_nonzero(np.isfinite(x) & ~np.isfinite(y))
    both = np.isfinite(x) & np.isfinite(y)
    is_diagonal = np.broadcast_to(np.eye(3, dtype=bool), x.shape)[both] if x.ndim == 3 else None
    x, y = x[both], y[both]
    least, most = min(x.min(), y.min()), max(x.max(), y.max())
    margin = 0.05 * (most - least) or 1e-3
    limits = (float(least - margin), float(most + margin))
    dots: dict[str, Any] = {"s": 14 if x.size < 500 else 6, "alpha": 0.6, "linewidths": 0}
    if x.size > _MOST_DOTS:
        _draw_density(axes, x, y, limits)
    elif is_diagonal is None:
        axes.scatter(x, y, color=_BLUE, **dots)
    else:
        # An error of the pressure shows only on the diagonal.
        axes.scatter(x[is_diagonal], y[is_diagonal], color=_RED, label="xx, yy, zz", **dots)
        axes.scatter(x[~is_diagonal], y[~is_diagonal], color=_BLUE, label="others", **dots)
        axes.legend(loc="lower right", fontsize="small", markerscale=2, handletextpad=0)
    axes.axline((least, least), slope=1, color="0.45", linestyle="--", linewidth=0.8)

    errors = {"RMSE": np.sqrt(np.mean(np.square(y - x))), "MAE": np.mean(abs(y - x))}
    scale, prefix = (1000, "m") if errors["RMSE"] < 0.9995 else (1, "")
    lines = [f"{name} {scale * value:.3g} {prefix}{unit}" for name, value in errors.items()]
    lines += [f"{x.size:,} values" + (f", and {lost:,} not predicted" if lost else "")]
    axes.text(0.04, 0.96, "\n".join(lines), transform=axes.transAxes, va="top", fontsize="small")
    axes.set(title=title, xlabel=f"Label ({unit})", ylabel=f"Prediction ({unit})")
    axes.set(xlim=limits, ylim=limits, aspect="auto", box_aspect=1)
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=4)


def _draw_density(axes: Axes, x: Floats, y: Floats, limits: tuple[float, float]) -> None:
    counts = np.ma.masked_equal(np.histogram2d(y, x, bins=150, range=[limits, limits])[0], 0)
    image = axes.imshow(
        counts, _DENSITY, "log", origin="lower", extent=limits + limits, interpolation="nearest"
    )
    scale = axes.inset_axes((0.6, 0.1, 0.35, 0.03))
    axes.figure.colorbar(image, cax=scale, orientation="horizontal")
    scale.set_title("values in a bin", fontsize="small")
    scale.tick_params(labelsize="small")
    scale.minorticks_off()


def _largest_force_deviations(table: ArrayLike | Path | Sequence[Path]) -> Floats:
    files = [table] if isinstance(table, str | os.PathLike) else table
    if isinstance(files, list | tuple) and files and isinstance(files[0], str | os.PathLike):
        values = np.concatenate(
            [np.loadtxt(str(each), usecols=_MAX_DEVI_F, ndmin=1) for each in files]
        )
    else:
        values = np.asarray(table, np.float64)
    if values.ndim == 2 and values.shape[1] >= 7:
        values = values[:, _MAX_DEVI_F]
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"expected a table of deviations or one column, got shape {values.shape}")
    return values


def _finished(figure: Figure, path: Path | None) -> Figure:
    if path is not None:
        figure.savefig(path, dpi=150, bbox_inches="tight")
        pyplot.close(figure)
    return figure
