"""Where tasks run: threads, ZeroMQ workers or Dask, behind one interface."""
