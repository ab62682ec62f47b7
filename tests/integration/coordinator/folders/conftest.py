import pytest
from counterchain.common.platform import hidden_file


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, key_file):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["nameless", "named"])
def either_hiding(request, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(hidden_file, "_open_nameless", lambda *_: None)
