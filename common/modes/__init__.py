"""The modes of operation, each a plan in a file of its own. docs/modes.md gives the bytes."""
