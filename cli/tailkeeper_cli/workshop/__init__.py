"""What `submit` and the `workshop` commands do."""
