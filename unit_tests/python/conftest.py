import dptab
import pytest
from variants import MODEL, write_variant


@pytest.fixture(scope="session")
def model():
    return dptab.Model(MODEL)


@pytest.fixture(scope="session")
def with_parameters(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "parameters.dp"
    return dptab.Model(write_variant(path, seed=1, fparams=2, aparams=1))
