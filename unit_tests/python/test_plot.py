import ase.io
import dptab
import matplotlib
import numpy as np
import pytest
from ase.calculators.singlepoint import SinglePointCalculator
from dptab import plot
from dptab.ase import DeepPotential
from dptab.deepmd import DeepPot
from numpy.testing import assert_allclose
from variants import water

matplotlib.use("agg")
NAMES, POSITIONS, CELL = water()
FRAMES = POSITIONS[:6] + np.random.default_rng(0).normal(0, 0.03, (4, 6, 3))
# Labels that are off by these give these errors.
ERRORS = ["RMSE 2 meV/atom\nMAE 2 meV/atom", "RMSE 50 meV/Å\nMAE 50 meV/Å", "RMSE 10 meV/atom"]


@pytest.fixture(scope="module")
def results(model):
    return model.evaluate_batch(NAMES[:6], FRAMES, CELL)


@pytest.fixture
def labels(results):
    return {
        "energy": results.energy + 6 * 0.002,
        "force": results.forces.reshape(4, 18) - 0.05,
        "virial": results.virial.reshape(4, 9) + 6 * 0.01,
    }


def assert_shows(figure, errors):
    for axes, expected in zip(figure.axes, errors, strict=True):
        assert axes.texts[0].get_text().startswith(expected)


def test_parity_shows_labels_across_and_the_errors(model, results, labels, tmp_path):
    figure = plot.parity(labels, results, path=tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert_shows(figure, ERRORS)
    dots = figure.axes[0].collections[0].get_offsets()
    assert_allclose(dots, np.column_stack([labels["energy"], results.energy]) / 6)
    del labels["virial"]
    assert_shows(plot.parity(labels, DeepPot(model).eval(FRAMES, CELL, NAMES[:6])), ERRORS[:2])


def test_one_file_may_hold_labels_and_results(model, labels, tmp_path):
    frames = []
    for f, positions in enumerate(FRAMES):
        frame = ase.Atoms(
            NAMES[:6], positions, cell=CELL, pbc=True, calculator=DeepPotential(model)
        )
        frame.get_forces()
        frame.calc = SinglePointCalculator(frame, **frame.calc.results)
        frame.info.update(REF_energy=labels["energy"][f], REF_virial=labels["virial"][f])
        frame.arrays["REF_forces"] = labels["force"][f].reshape(6, 3)
        frames.append(frame)
    ase.io.write(tmp_path / "a.xyz", frames)
    assert_shows(plot.parity(tmp_path / "a.xyz"), ERRORS)
    with pytest.raises(ValueError, match="give predictions"):
        plot.parity([ase.Atoms("H")])


def test_frames_without_a_prediction_are_counted(model, labels):
    with pytest.warns(dptab.DptabWarning):
        results = model.evaluate_batch(NAMES[:6], [*FRAMES[:3], FRAMES[3] * np.nan], CELL)
    assert_shows(plot.parity(labels, results), [f"{ERRORS[0]}\n3 values, and 1 not", *ERRORS[1:]])


def test_labels_of_other_frames_are_refused(model, labels):
    with pytest.raises(ValueError, match="4 frames of labels and 3"):
        plot.parity(labels, model.evaluate_batch(NAMES[:6], FRAMES[:3]))
    with pytest.raises(ValueError, match="atoms of frame 0"):
        plot.parity(labels, model.evaluate_batch(NAMES[:3], FRAMES[:, :3]))


def test_many_forces_are_drawn_as_a_density():
    forces = np.random.default_rng(0).normal(size=(100, 30, 3))
    (axes,) = plot.parity({"forces": forces}, {"forces": forces + 1}).axes
    density = axes.images[0].get_array()
    assert density.sum() == forces.size == np.tril(density.filled(0), -1).sum()


def test_the_histogram_sorts_frames_by_the_trust_levels(tmp_path):
    table = np.zeros((8, 8))
    table[:, 4] = [0.01, 0.09, 0.1, 0.12, 0.15, 0.2, 1e9, np.nan]
    np.savetxt(tmp_path / "a.out", table[:3], header="step")
    np.savetxt(tmp_path / "b.out", table[3:])
    for source in table, table[:, 4], [tmp_path / "a.out", tmp_path / "b.out"]:
        axes = plot.deviations(source, trust=(0.1, 0.2)).axes[0]
        assert [sum(bars.datavalues) for bars in axes.containers] == [2, 3, 1]
        legend = axes.get_legend()
        assert legend.get_title().get_text() == "2 beyond the axis"
        shares = ["accurate: 2 (25.0%)", "candidate: 3 (37.5%)", "failed: 3 (37.5%)"]
        assert [text.get_text() for text in legend.get_texts()] == shares
    # A young committee fails on every frame, and its histogram must not be empty.
    axes = plot.deviations([1.0, 1.2, 1.5, 2.0, 1e6]).axes[0]
    assert [sum(bars.datavalues) for bars in axes.containers] == [0, 0, 4]
    with pytest.raises(ValueError, match="rising"):
        plot.deviations(table, trust=(0.2, 0.1))
