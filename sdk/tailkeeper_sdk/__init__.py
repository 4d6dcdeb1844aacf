"""What a builder, a verifier or another keeper needs to work with Tailkeeper's programs."""
