"""A zip of everything that a course's grades came from."""
