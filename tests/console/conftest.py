import pytest

from pharos.console.app import create_app
from tests.support.console import PRODUCTS, furnish
from tests.support.routes import furnish_features

pytest.register_assert_rewrite("tests.support.walk")


@pytest.fixture
def home(request, make_home):
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    return make_home(products=PRODUCTS)


@pytest.fixture
def app(home):
    return create_app(home)


@pytest.fixture
def scene(home):
    return furnish_features(home, furnish(home))
