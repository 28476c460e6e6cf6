import pytest

from monoopt.experiments import plots


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a small experiment."""
    monkeypatch.setattr(plots, "plot_curves", lambda *arguments: None)
    monkeypatch.setattr(plots, "plot_calibration", lambda *arguments: None)
