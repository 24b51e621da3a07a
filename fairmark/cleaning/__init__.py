"""Copies of files without what would name their author. `isolation.clean_apart` is the way in."""
