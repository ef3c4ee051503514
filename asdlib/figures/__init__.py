"""Tables in, pictures out. Nothing here computes a result."""
