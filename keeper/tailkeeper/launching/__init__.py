"""How a coin comes to this keeper: launched by a wallet, or adopted on its creator's word."""
