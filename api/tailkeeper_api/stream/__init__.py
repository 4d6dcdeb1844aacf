"""The event stream: from the store to every subscriber."""
