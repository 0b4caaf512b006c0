import pytest

from tests.browsing.stores import hostile_store
from tests.mixed_store import mixed_store
from tests.support import CAREFUL, CARELESS, quick_sweep


@pytest.fixture(scope="session")
def mixed(tmp_path_factory, private_home):
    return mixed_store(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, private_home):
    return hostile_store(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def uneven(tmp_path_factory, private_home):
    """Two models in Python with no analyzer, beside the starter's imported baselines."""
    store = tmp_path_factory.mktemp("uneven") / "store"
    quick_sweep({"a": CAREFUL, "b": CARELESS}, store).close()
    return store
