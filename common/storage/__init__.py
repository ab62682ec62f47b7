"""Where bytes lie: memory, files, pipes, file objects and shared folders."""
