"""The models that answer for companions and desks."""
