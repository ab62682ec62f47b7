"""Encrypted files beyond one whole job: secrets, ranges, salvage, rekeying and file objects."""
