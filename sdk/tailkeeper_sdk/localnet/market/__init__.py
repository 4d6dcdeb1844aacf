"""The local chain's market: simulated wallets that send real pump.fun transactions."""
