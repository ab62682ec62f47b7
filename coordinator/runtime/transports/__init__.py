"""How messages reach workers: ZeroMQ, to hosts or to local processes, and Dask."""
