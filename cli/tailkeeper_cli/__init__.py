"""The `tailkeeper` command, and the only place that wires the parts together."""
