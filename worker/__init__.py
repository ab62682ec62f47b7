"""A server that runs tasks for coordinators."""
