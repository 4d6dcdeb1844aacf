"""pump.fun's fresh launches: what is known of each, and the feeds and reads that keep it current."""
