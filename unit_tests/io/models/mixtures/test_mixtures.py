"""Each format of a tensor, ZBL or linear model gives the same results."""

import json
import shutil
from pathlib import Path

import h5py
import pytest
from harness import assert_one_error, dptab
from native import assert_as_expected, model_of

DATA = Path(__file__).resolve().parent / "data"
OTHER_FORMATS = sorted(path for path in DATA.iterdir() if path.suffix in (".dp", ".pth", ".pte"))


@pytest.mark.parametrize("path", OTHER_FORMATS, ids=lambda path: path.name)
def test_other_formats(path, tmp_path):
    expected = path.with_suffix(".h5")
    # dptab tells a format by the content, whatever the name.
    shutil.copy(path, tmp_path / model_of(expected)[0])
    assert_as_expected(expected, tmp_path, exact=True)


def test_a_conversion_that_has_lost_sel_type():
    shutil.copy(DATA / "polar_full.dp", "model.dp")
    with h5py.File("model.dp", "r+") as file:
        root = json.loads(file.attrs["json"])
        fitting = root["model"]["fitting"]
        fitting["mixed_types"] = False
        fitting["nets"]["ndim"] = 1
        fitting["nets"]["networks"] += [None] * (fitting["ntypes"] - 1)
        file.attrs["json"] = json.dumps(root)
    assert_one_error(dptab("info", "model.dp"), "type 1 has no net", "give the original .pb")
