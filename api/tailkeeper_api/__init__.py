"""The routes, streams and pages of a keeper."""
