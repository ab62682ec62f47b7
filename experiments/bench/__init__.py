"""Paired benchmarks against OpenSSL, age, Dask and the hardware itself."""
