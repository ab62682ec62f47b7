"""Jobs on every file of a tree: mirroring it, verifying it and rekeying it."""
