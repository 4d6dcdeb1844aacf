"""One module for each command, holding a function of the same name.

A command imports what it needs when it runs, so that `--help` and `check` start at once.
"""
