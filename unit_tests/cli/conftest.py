import pytest
from models import Builder, save_model

pytest.register_assert_rewrite("harness", "frames")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("DPTAB_TUNING", raising=False)


@pytest.fixture
def small_model(in_empty_folder):
    """Writes model.dp."""
    root = Builder().model()
    save_model(root)
    return root
