import warnings

import pytest
from counterchain.coordinator.cli.dask_versions import mismatch_as_note
from distributed.versions import VersionMismatchWarning, error_message


@pytest.mark.filterwarnings("always")
def test_dasks_table_becomes_one_line_and_other_warnings_stay(capsys, recwarn):
    here = {"packages": {"dask": "1", "numpy": "2", "tornado": "6"}}
    there = {"packages": {"dask": "2", "numpy": "1", "tornado": "6"}}
    table = error_message(there, {"tcp://worker": there}, here)["warning"]
    with mismatch_as_note():
        warnings.warn(VersionMismatchWarning(table), stacklevel=1)
        warnings.warn("another", stacklevel=1)
    said = capsys.readouterr().err
    assert said == "note: the Dask cluster and this machine differ in the version of dask, numpy\n"
    assert [str(it.message) for it in recwarn] == ["another"]
