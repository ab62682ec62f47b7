"""pytest itself in Wine, on the wheel: the tests in windows/, and some that suit any system."""

import pytest
from platforms import machines

TESTS = [
    "tests/platforms/windows",
    "tests/unit/kernels",
    "tests/integration/common/formats/test_file_vectors.py",
]


@pytest.mark.timeout(1500)
def test_windows_own_tests_pass(tmp_path):
    options = "-q", "-pno:cacheprovider", "--timeout=600", f"--basetemp={tmp_path}"
    print(machines.run(machines.WINDOWS, "-m", "pytest", *options, *TESTS, cwd=machines.ROOT))
