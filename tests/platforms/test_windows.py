"""pytest itself in Wine, on the wheel: the tests in windows/, and those in portable.txt."""

import pytest
from platforms import machines

TESTS = ["tests/platforms/windows", *(machines.HERE / "portable.txt").read_text().split()]


@pytest.mark.timeout(1500)
def test_windows_own_tests_pass(tmp_path):
    options = ["--durations=10", "-pno:cacheprovider", "--timeout=600"]
    options.append(f"--basetemp={tmp_path}")
    said = machines.run(machines.WINDOWS, "-m", "pytest", *options, *TESTS, cwd=machines.ROOT)
    print(said.decode(errors="replace"))
