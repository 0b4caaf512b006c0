import pytest

from tests.upkeep.stores import Workshop


@pytest.fixture(scope="session")
def workshop(tmp_path_factory, private_home):
    return Workshop(tmp_path_factory.mktemp("workshop"))


@pytest.fixture
def store(workshop, tmp_path):
    return workshop.copy(tmp_path / "store", a="careful", b="reference")
