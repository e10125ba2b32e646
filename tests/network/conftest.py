import pytest

from nrlib.network.observables.production import Production


@pytest.fixture
def uncontrolled(monkeypatch):
    """Keep to the plain estimator, which serves wherever no control variate does."""
    monkeypatch.setattr(Production, "controlled", lambda *_: None)
