"""Turning a file into blocks of safe HTML. Nothing here imports Django: it runs in a process of its own."""
