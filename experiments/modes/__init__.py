"""`counterchain mode`: examines and explains one mode, whether built in or the user's own."""
