import pytest

from nrlib.network.production import Production


@pytest.fixture
def uncontrolled(monkeypatch):
    """Keep to the plain estimator, which serves wherever no control variate does."""
    monkeypatch.setattr(Production, "control", lambda *_: None)
