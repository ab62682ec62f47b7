"""Storage that a URL names. Only a job that has one imports this."""
