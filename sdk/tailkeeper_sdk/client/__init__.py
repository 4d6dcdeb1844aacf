"""A keeper's API, typed: `api.Client` reads and writes, and `launching` sees a launch through."""
