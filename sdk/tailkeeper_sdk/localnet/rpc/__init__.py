"""Solana's JSON-RPC and websocket protocol, as a node speaks it."""
