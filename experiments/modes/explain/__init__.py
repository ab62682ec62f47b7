"""`counterchain mode explain`."""
