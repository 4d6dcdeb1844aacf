"""The terminal's side of a builder's commands."""
