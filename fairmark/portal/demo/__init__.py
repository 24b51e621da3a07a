"""The demo course. Its people, work and reviews are all invented."""
