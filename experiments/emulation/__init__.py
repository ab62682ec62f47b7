"""Makes workers and links look like those of a profile, while the jobs really run."""
