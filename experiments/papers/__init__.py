"""An experiment for each paper. papers.toml holds the figures that they published."""
