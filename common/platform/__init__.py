"""What the system provides: cores, small files, pipes and the terminal."""
