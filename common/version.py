"""The release, kept here because asking the package's metadata would slow every start."""

VERSION = "0.1.0"
