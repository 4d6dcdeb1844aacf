from tests.api.stand import site_chain, stand, start_stand  # noqa: F401
