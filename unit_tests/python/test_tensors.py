import dptab
import h5py
import numpy as np
import pytest
from dptab.ase import DeepPotential
from dptab.deepmd import DP, DeepDipole, DeepEval, DeepPolar, DeepPot
from numpy.testing import assert_allclose
from variants import ROOT

DATA = ROOT / "unit_tests/io/models/mixtures/data"
KINDS = {
    "dipole_options.pth": (DeepDipole, "dipole"),
    "polar_full.dp": (DeepPolar, "polarizability"),
}

pytestmark = pytest.mark.filterwarnings("ignore:.*more neighbours")


class Case:
    """A model with DeePMD-kit's results."""

    def __init__(self, name):
        self.stand_in, self.predicts = KINDS[name]
        self.model = dptab.Model(DATA / name)
        # The frame "dense" is left out: two images tie for an atom's last slot.
        with h5py.File((DATA / name).with_suffix(".h5")) as file:
            self.frames = [
                {key: values[()] for key, values in group.items()}
                | ({} if group.attrs["periodic"] else {"box": None})
                for group in (file["close_pairs"], file["far_pairs"])
            ]

    def all(self, key):
        return [frame[key] for frame in self.frames] if key in self.frames[0] else None


@pytest.fixture(scope="module", params=KINDS)
def case(request):
    return Case(request.param)


def assert_close(found, expected):
    assert found.shape == expected.shape
    assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


def test_frames_alone_and_in_a_batch_equal_deepmd(case):
    assert case.model.predicts == case.predicts
    batch = case.model.evaluate_tensor_batch(
        *map(case.all, ["type", "coord", "box"]),
        fparam=case.all("fparam"),
        aparam=case.all("aparam"),
    )
    for f, frame in enumerate(case.frames):
        parameters = {key: frame.get(key) for key in ("fparam", "aparam")}
        alone = case.model.evaluate_tensor(
            frame["type"], frame["coord"], frame["box"], **parameters
        )
        for name in "tensor", "atom_tensor":
            assert_close(getattr(alone, name), frame[name])
            assert_close(getattr(batch, name)[f], frame[name])


def test_deep_eval_finds_the_kind_and_gives_deepmds_shapes(case):
    model, frame = DeepEval(case.model), case.frames[0]
    assert type(model) is case.stand_in
    arguments = frame["coord"], frame["box"], frame["type"]
    parameters = {key: frame.get(key) for key in ("fparam", "aparam")}
    each = model.eval(*arguments, **parameters)
    assert_close(each, frame["atom_tensor"].reshape(1, len(frame["type"]), -1))
    assert_close(model.eval(*arguments, atomic=False, **parameters), frame["tensor"].reshape(1, -1))
    assert (each[0].any(axis=1) == np.isin(frame["type"], model.get_sel_type())).all()
    with pytest.raises(NotImplementedError, match="derivatives"):
        model.eval_full(*arguments)


def test_a_bad_frame_alone_is_an_error(case):
    frame = case.frames[0]
    parameters = {key: frame.get(key) for key in ("fparam", "aparam")}
    with pytest.raises(ValueError, match="NaN"):
        case.model.evaluate_tensor(frame["type"], frame["coord"] * np.nan, **parameters)


def test_each_front_end_refuses_the_other_kinds(case, model):
    other_tensor = DeepPolar if case.stand_in is DeepDipole else DeepDipole
    for front_end in [
        *(DeepPot, DP, DeepPotential, other_tensor),
        lambda tensors: tensors.evaluate([0], [[0, 0, 0]]),
        lambda tensors: tensors.evaluate_batch([0], np.zeros((1, 1, 3))),
        lambda tensors: dptab.Committee([model, tensors]),
    ]:
        with pytest.raises(ValueError, match=f"predicts the {case.predicts}, not"):
            front_end(case.model)
    for front_end in case.stand_in, lambda energies: energies.evaluate_tensor([0], [[0, 0, 0]]):
        with pytest.raises(ValueError, match="predicts the energy, not"):
            front_end(model)


def test_a_linear_model_has_no_descriptor():
    model = dptab.Model(DATA / "linear_options.pth", precision="exact")
    with pytest.raises(ValueError, match="linear model"):
        model.describe_batch([0], np.zeros((1, 1, 3)))
