"""Each format of a tensor, ZBL or linear model gives the same results."""

import shutil
from pathlib import Path

import pytest
from native import assert_as_expected, model_of

DATA = Path(__file__).resolve().parent / "data"
OTHER_FORMATS = sorted(path for path in DATA.iterdir() if path.suffix in (".dp", ".pth", ".pte"))


@pytest.mark.parametrize("path", OTHER_FORMATS, ids=lambda path: path.name)
def test_other_formats(path, tmp_path):
    expected = path.with_suffix(".h5")
    # dptab tells a format by the content, whatever the name.
    shutil.copy(path, tmp_path / model_of(expected)[0])
    assert_as_expected(expected, tmp_path, exact=True)
