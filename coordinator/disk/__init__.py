"""Disk images under sector CBC. docs/disk.md describes them."""
