"""An experiment for each paper."""
