import pytest

from monoopt.experiments import Results


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a small experiment."""
    monkeypatch.setattr(Results, "measures", lambda *arguments: [])
