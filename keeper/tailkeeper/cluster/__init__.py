"""Several keepers on one PostgreSQL database."""
