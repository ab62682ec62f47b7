"""A user's own mode: Python functions, traced once into lists of operations for one kernel."""
