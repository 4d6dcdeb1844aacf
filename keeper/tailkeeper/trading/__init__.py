"""Armed desks: real trades and withdrawals, each behind a guard, and the ledger that follows them."""
