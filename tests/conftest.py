import pytest


@pytest.fixture(autouse=True)
def no_downloaded_models(tmp_path_factory, monkeypatch):
    """No test sees, or changes, the models of whoever runs it."""
    monkeypatch.setenv("SYNCLINE_HOME", str(tmp_path_factory.mktemp("home")))
