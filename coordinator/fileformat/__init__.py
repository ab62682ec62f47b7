"""Encrypted files, as docs/file-format.md specifies them."""
