import sys

# test_windows.py runs these in Wine.
collect_ignore = [] if sys.platform == "win32" else ["windows"]
