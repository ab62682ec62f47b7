"""The laboratory: one experiment for each paper, their report, and the benchmarks."""
