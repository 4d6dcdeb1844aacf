"""A builder's loop: making a project, compiling it, trying its binary, and backtesting its agent."""
