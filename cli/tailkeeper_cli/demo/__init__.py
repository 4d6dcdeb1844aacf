"""The whole product on a local chain, with no key or account."""
