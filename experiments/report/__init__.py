"""Turns saved data into plots and one page."""
