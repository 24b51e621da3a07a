"""Grading outside the web application: review files, evaluation and simulation. No Django."""
