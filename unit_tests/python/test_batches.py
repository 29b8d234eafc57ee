import dataclasses
import pickle
import signal
import tracemalloc

import dptab
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from variants import MODEL, edit_document, water, write_variant

NAMES, POSITIONS, CELL = water()
RANDOM = np.random.default_rng(0)
DIMERS = POSITIONS[:6] + RANDOM.normal(0, 0.03, (7, 6, 3))


@pytest.fixture(autouse=True)
def short_slices(model, with_parameters, monkeypatch):
    """Makes these small batches take several calls of the library."""
    for each in model, with_parameters:
        short = dataclasses.replace(each._signature, batch_atoms=16)
        monkeypatch.setattr(each, "_signature", short)


def assert_frame_equals(batch, frame, alone):
    for name, expected in vars(alone).items():
        if expected is not None:
            assert_allclose(getattr(batch, name)[frame], expected, rtol=0, atol=1e-10)


def test_frames_differ_in_size_cell_periodicity_and_parameters(with_parameters):
    sizes = [3, 0, 30, 6, 1]
    types, positions = [list(NAMES[:n]) for n in sizes], [POSITIONS[:n] for n in sizes]
    cells = [None, CELL, CELL * 0.9, CELL / 2, None]
    periodic = [[0, 0, 0], [1, 1, 1], [1, 1, 1], [1, 0, 1], [0, 0, 0]]
    fparam, aparam = RANDOM.random((5, 2)), [RANDOM.random(n) for n in sizes]
    batch = with_parameters.evaluate_batch(
        types, positions, cells, periodic, fparam=fparam, aparam=aparam, atom_virial=True
    )
    assert batch.errors == {}
    for f, frame in enumerate(zip(types, positions, cells, periodic, strict=True)):
        alone = with_parameters.evaluate(
            *frame, fparam=fparam[f], aparam=aparam[f], atom_virial=True
        )
        assert_frame_equals(batch, f, alone)


def test_a_cell_of_none_is_an_open_system(model):
    batch = model.evaluate_batch(NAMES[:6], DIMERS[:2], [CELL / 2, None])
    assert_frame_equals(batch, 0, model.evaluate(NAMES[:6], DIMERS[0], CELL / 2))
    assert_frame_equals(batch, 1, model.evaluate(NAMES[:6], DIMERS[1]))


@pytest.mark.parametrize("shape", [(), (6,), (6, 1), (7, 6), (7, 6, 1)])
@pytest.mark.parametrize("arrange", [np.asfortranarray, list])
def test_an_argument_may_serve_all_frames(with_parameters, shape, arrange):
    aparam, positions = RANDOM.random(shape), DIMERS.astype(np.float32)
    batch = with_parameters.evaluate_batch(
        NAMES[:6], arrange(positions), CELL / 2, True, fparam=[1, 2], aparam=aparam
    )
    assert isinstance(batch.forces, list) == (arrange is list)
    assert np.shape(batch.forces) == (7, 6, 3) and batch.atom_virial is None
    for f in 0, 6:
        own = aparam[f] if shape[:1] == (7,) else aparam
        alone = with_parameters.evaluate(
            NAMES[:6], positions[f], CELL / 2, fparam=[1, 2], aparam=own
        )
        assert_frame_equals(batch, f, alone)


def test_bad_frames_are_named_and_spoil_no_other(model):
    good = model.evaluate_batch(NAMES[:6], DIMERS, CELL)
    types, positions, cells = np.tile(NAMES[:6], (7, 1)), DIMERS.copy(), np.tile(CELL, (7, 1, 1))
    positions[1, 4, 0] = np.nan
    positions[2, 5] = positions[2, 3]
    types[4, 0] = "C"
    cells[6] = 0
    with pytest.warns(dptab.DptabWarning, match="4 of 7 frames.*frame 1: .*frame 6: ") as told:
        batch = model.evaluate_batch(types, positions, cells)
    assert [each.filename for each in told] == [__file__]
    assert list(batch.errors) == [1, 2, 4, 6]
    for frame, cause in {1: "atom 4", 2: "3 and 5", 4: "no element ['C']", 6: "cell"}.items():
        assert cause in batch.errors[frame]
        assert np.isnan(batch.energy[frame]) and np.isnan(batch.forces[frame]).all()
    assert_allclose(batch.forces[[0, 3, 5]], good.forces[[0, 3, 5]], rtol=0, atol=1e-10)


def test_a_type_that_would_wrap_around_is_a_bad_frame(model):
    with pytest.warns(dptab.DptabWarning, match="frame 1: .*got 4294967296"):
        batch = model.evaluate_batch([[0, 1], [0, 2**32]], DIMERS[:2, :2])
    assert list(batch.errors) == [1]


def test_other_warnings_come_once_and_beside_many_bad_frames(tmp_path):
    model = dptab.Model(
        edit_document(tmp_path / "a.dp", lambda root: root.update(min_nbor_dist=1.1))
    )
    positions = np.concatenate([DIMERS * np.nan, DIMERS])
    with pytest.warns(dptab.DptabWarning) as told:
        model.evaluate_batch(NAMES[:6], positions, [None] * 12 + [np.diag([3.1, 3.2, 3.3])] * 2)
    assert len(told) == 3
    for each, text in zip(told, ["and 2 more", "first frame 12", "in training"], strict=True):
        assert text in str(each.message)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": DIMERS[0]}, r"\(frames, atoms, 3\)"),
        ({"positions": [DIMERS[0], DIMERS[1, :5]]}, "frame 1: types"),
        ({"positions": [DIMERS[0], DIMERS[1].T]}, "frame 1: positions"),
        ({"types": [NAMES[:6]] * 2}, "types has 2 frames"),
        ({"types": ["C"] * 6}, "no element"),
        ({"cells": [CELL] * 2}, "cells must have shape"),
        ({"periodic": True}, "cell"),
        ({"cells": CELL, "periodic": [True] * 7}, "periodic must have shape"),
        ({"fparam": None}, "needs fparam"),
        ({"aparam": None}, "needs aparam"),
        ({"fparam": np.ones((2, 7))}, "fparam must have shape"),
        ({"aparam": np.ones(7)}, "aparam must have shape"),
    ],
)
def test_arrays_that_do_not_fit_are_an_error(with_parameters, change, message):
    fitting = {"types": NAMES[:6], "positions": DIMERS, "fparam": [1, 2], "aparam": 0}
    with pytest.raises(ValueError, match=message):
        with_parameters.evaluate_batch(**fitting | change)


def test_descriptors_follow_their_frames_and_need_no_parameters(with_parameters):
    types = [[0, 1, 1], [0, 1, 1], [1, dptab.NO_TYPE, 1, 0]]
    positions = [POSITIONS[:3], POSITIONS[:3] * np.nan, POSITIONS[[2, 3, 1, 0]]]
    with pytest.warns(dptab.DptabWarning, match="frame 1: "):
        batch = with_parameters.describe_batch(types, positions)
    first, bad, shuffled = batch.values
    assert first.shape == (3, 32 * 8) and first.all() and np.isnan(bad).all()
    assert_allclose(shuffled, [first[2], 0 * first[0], first[1], first[0]], rtol=0, atol=1e-14)
    assert list(batch.errors) == [1]


def test_no_frames_give_no_results(model):
    assert model.evaluate_batch(NAMES[:6], DIMERS[:0], CELL).forces.shape == (0, 6, 3)
    assert model.evaluate_batch([], [], []).forces == []


def test_a_committee_gives_each_models_results_and_matches_types_by_name(model, tmp_path):
    other = dptab.Model(write_variant(tmp_path / "a.dp", seed=3, fparams=2))
    swapped = edit_document(
        tmp_path / "b.dp", lambda root: root["model"].update(type_map=["H", "O"])
    )
    committee = pickle.loads(pickle.dumps(dptab.Committee([model, other, swapped])))
    first, second, third = committee.evaluate_batch(NAMES[:6], DIMERS, CELL, fparam=[1, 2])
    assert_frame_equals(first, 6, model.evaluate(NAMES[:6], DIMERS[6], CELL))
    assert_frame_equals(second, 6, other.evaluate(NAMES[:6], DIMERS[6], CELL, fparam=[1, 2]))
    assert_frame_equals(third, 6, committee.models[2].evaluate(NAMES[:6], DIMERS[6], CELL))
    with pytest.raises(ValueError, match="at least one"):
        dptab.Committee([])
    with pytest.raises(TypeError, match="list of models"):
        dptab.Committee(str(MODEL))


def test_a_signal_stops_a_batch_that_would_take_minutes(model):
    expected = model.evaluate_batch(NAMES[:6], DIMERS).energy
    many = np.broadcast_to(POSITIONS, (100_000, *POSITIONS.shape))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        model.evaluate_batch(NAMES, many, CELL)
    signal.signal(signal.SIGALRM, before)
    assert_array_equal(model.evaluate_batch(NAMES[:6], DIMERS).energy, expected)


def test_single_precision_input_is_not_copied_as_a_whole(model):
    positions = np.broadcast_to(POSITIONS[:24].astype(np.float32), (500, 24, 3))
    tracemalloc.start()
    batch = model.evaluate_batch(NAMES[:24], positions)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak - held < batch.forces.nbytes / 4
