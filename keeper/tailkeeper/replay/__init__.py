"""The desks over a saved market, on a virtual clock."""
