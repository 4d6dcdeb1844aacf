"""Which launches are worth a call, and why."""
