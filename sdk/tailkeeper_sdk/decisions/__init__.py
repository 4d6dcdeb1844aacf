"""A decision: the rule that turns probabilities into an outcome, and the signed record of both."""
