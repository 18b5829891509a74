import pytest

from tests.client import Api, add_user, sensor_of

pytest_plugins = ["tests.browser"]


@pytest.fixture
def admin(db):
    return add_user("admin", "admin")


@pytest.fixture
def engineer(db):
    return add_user("engineer", "engineer")


@pytest.fixture
def viewer(db):
    return add_user("viewer", "viewer")


@pytest.fixture
def anonymous(db):
    return Api()


@pytest.fixture
def stream(admin):
    """The empty stream "deck" of the structure "bridge", with features f1 and f2 and budget for 100 queries."""
    return admin.add_stream("deck", structure="bridge", budget={"labels": 100, "unit": "total"})


@pytest.fixture
def sensor(stream):
    return sensor_of(stream)
