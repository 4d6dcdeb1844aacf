"""Deciding for companions: facts in, a signed record, `decide` and the step out."""
