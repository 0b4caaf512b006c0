import pytest

from tests.browsing.stores import hostile_store
from tests.mixed_store import mixed_store


@pytest.fixture(scope="session")
def mixed(tmp_path_factory, private_home):
    return mixed_store(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, private_home):
    return hostile_store(tmp_path_factory.getbasetemp())
