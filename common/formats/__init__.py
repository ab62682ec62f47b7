"""What stored bytes mean: encrypted files, disk images, keys and cluster files."""
