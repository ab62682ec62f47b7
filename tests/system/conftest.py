import pytest
from support import first_release
from support.commands import SCRIPTS
from support.installations import Installation


@pytest.fixture(scope="session")
def old():
    """The first release. If it cannot be built, its tests fail: a skip would hide a lapse."""
    try:
        return Installation(first_release.build())
    except first_release.BuildError as error:
        reason = str(error)
    pytest.fail(reason, pytrace=False)


@pytest.fixture(scope="session")
def new():
    return Installation(SCRIPTS)


@pytest.fixture(scope="session", params=["old to new", "new to old"])
def each_way(request, old, new):
    """The release that writes or coordinates, and the one that reads or works."""
    return (old, new) if request.param == "old to new" else (new, old)
