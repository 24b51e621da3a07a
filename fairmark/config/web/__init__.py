"""The web process: waitress, extended with bounded buffers, timeouts and a graceful stop."""
