"""What coordinators and workers say to each other. docs/wire-format.md specifies it."""
