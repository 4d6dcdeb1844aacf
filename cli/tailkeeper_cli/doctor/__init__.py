"""Checks of all that a keeper depends on. Each says what it found, and how to mend it."""
