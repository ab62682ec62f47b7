"""Encrypted files beyond one whole job: their secrets, ranges, rescue and file objects."""
