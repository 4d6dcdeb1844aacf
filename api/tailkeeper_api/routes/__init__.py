"""The API. Each module here has a `router`, and is found by itself; `routing` says how to write a handler."""
