"""Who computes: the pipeline that runs a job, and the executors that run its tasks."""
