"""The calls of Windows. Each module has a twin for Linux and macOS."""
