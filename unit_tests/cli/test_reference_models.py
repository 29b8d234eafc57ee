"""`dptab eval` against DeePMD-kit's results, if DPTAB_REFERENCE_DIR holds them."""

import os
import re
from pathlib import Path

import pytest
from frames import assert_near, read_results, run_eval
from harness import assert_one_error
from native import assert_as_expected, model_of

REFERENCE = Path(os.environ.get("DPTAB_REFERENCE_DIR") or "/absent").resolve()
# The evaluator's own tests run every model; these differ in what the command line has to carry.
MODELS = ["rand_fparam_aparam", "rand_general_stats", "rand_three_types", "water_small_compressed"]
NATIVE = sorted(
    path for part in ("native", "published") for path in REFERENCE.glob(f"{part}/expected/*.h5")
)
# The words that a refusal must have, and the models that it is for.
REFUSED = {"loc_frame": ["copper_loc_frame"]}
REASONS = {name: words for words, names in REFUSED.items() for name in names}

pytestmark = pytest.mark.skipif(
    not os.environ.get("DPTAB_REFERENCE_DIR"), reason="DPTAB_REFERENCE_DIR is not set"
)


@pytest.mark.parametrize("exact", [True, False], ids=["exact", "tables"])
@pytest.mark.parametrize("name", MODELS)
def test_expected_results(name, exact):
    frames = REFERENCE / f"expected/{name}.h5"
    options = ["--exact"] if exact else []
    done = run_eval(REFERENCE / f"models/{name}.dp", frames, "-o", "out.h5", *options)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("more neighbours than the model's sel") == 1
    results, expected = read_results(), read_results(frames)
    assert list(results) == list(expected)
    for frame, stored in expected.items():
        atoms = len(stored["type"])
        # The virial has no tolerance of its own; it sums a force times a length over the atoms.
        bounds = {
            "atom_energy": 1e-7,
            "energy": 1e-7 * atoms,
            "force": 1e-6,
            "virial": 1e-6 * atoms,
        }
        for key, bound in bounds.items():
            wanted = stored.get(key + "_uncompressed", stored[key])
            assert_near(results[frame][key], wanted, 1e-10 if exact else bound)


@pytest.mark.parametrize("exact", [True, False], ids=["exact", "tables"])
@pytest.mark.parametrize("expected", NATIVE, ids=lambda path: path.stem)
def test_native_and_published_models(expected, exact):
    folder = expected.parents[1] / "models"
    if expected.stem not in REASONS:
        assert_as_expected(expected, folder, exact)
        return
    model = folder / model_of(expected)[0]
    done = run_eval(model, expected, *["--exact"] * exact)
    done.stderr = done.stderr.replace(str(model), "")
    assert_one_error(done, REASONS[expected.stem])


def test_labelled_water():
    done = run_eval(REFERENCE / "models/water_small.dp", REFERENCE / "data/water.hdf5")
    assert (done.returncode, done.stderr) == (0, "")
    # Over the 80 frames that these 20 were taken from, DeePMD-kit measured 0.120 eV/Å.
    force = float(re.search(r"Force  RMSE +: (\S+) eV/Å \(20 labelled", done.stdout)[1])
    assert force == pytest.approx(0.120, abs=0.003)
