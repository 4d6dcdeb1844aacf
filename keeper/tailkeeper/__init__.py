"""The keeper: it follows the market, runs the desks and decides for companions."""
