"""The calls of Linux and macOS. Each module has a twin for Windows."""
