"""Stops an install on an unsupported Python with one line. All settings are in pyproject.toml."""

import runpy
import sys

from setuptools import setup

try:
    runpy.run_path("common/version.py")
except ImportError as error:
    sys.exit(f"error: {error}")
setup()
