"""A local chain: the real pump.fun programs in LiteSVM, behind Solana's RPC protocol, with a market."""
