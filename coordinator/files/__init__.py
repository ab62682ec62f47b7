"""Encrypted files beyond one whole job: their secrets, ranges, salvage, rekeying and file objects."""
