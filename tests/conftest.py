import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from skhsi.scene import _identity

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_home():
    """The folder of real scenes. Tests that ask for it skip if there is none."""
    folder = os.environ.get("SKHSI_DATA")
    if not folder:
        pytest.skip("set SKHSI_DATA to a folder of the public scenes")
    return Path(folder)


@pytest.fixture
def fixed_code(monkeypatch):
    """Let the cache take the tests' own functions for a library's, and share them."""
    monkeypatch.setattr(
        _identity, "FIXED_PACKAGES", {*_identity.FIXED_PACKAGES, "tests"}
    )
