"""Erasing one student from a course. The numbers that others' grades rest on stay, under no name."""
