"""Builds what builders submit, reads it, and publishes what the admin approves."""
