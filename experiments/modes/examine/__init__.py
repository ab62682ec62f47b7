"""`counterchain mode test`."""
