"""Runs an agent and its binary over a coin's life, with the keeper's own facts, rules and verdict."""
