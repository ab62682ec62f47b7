"""Setting up workers on real hosts over SSH, and checking them."""
