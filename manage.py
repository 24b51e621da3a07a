#!/usr/bin/env python
"""The same as `fairmark manage`, where Django's tools look for it."""

from fairmark.cli.manage import command

if __name__ == "__main__":
    command()
