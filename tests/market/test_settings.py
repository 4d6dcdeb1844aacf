import pytest

from tailkeeper.market.settings import PUMPPORTAL_URL, MarketSettings
from tailkeeper_sdk.errors import BadInput


@pytest.mark.parametrize(
    ("value", "on_mainnet", "elsewhere"),
    [(None, PUMPPORTAL_URL, None), ("", None, None), ("ws://here", "ws://here", "ws://here")],
)
def test_the_market_is_on_by_default_only_on_mainnet(monkeypatch, value, on_mainnet, elsewhere):
    if value is not None:
        monkeypatch.setenv("TAILKEEPER_MARKET_FEED_URL", value)
    settings = MarketSettings.load()
    assert (settings.feed_url(mainnet=True), settings.feed_url(mainnet=False)) == (on_mainnet, elsewhere)


@pytest.mark.parametrize(
    ("value", "gateways"), [("", ()), ("https://a/ipfs/, https://b/", ("https://a", "https://b"))]
)
def test_gateways_are_a_list_with_commas(monkeypatch, value, gateways):
    monkeypatch.setenv("TAILKEEPER_IPFS_GATEWAYS", value)
    assert MarketSettings.load().ipfs_gateways == gateways


@pytest.mark.parametrize("name", ["MARKET_FEED_URL", "IPFS_GATEWAYS", "MARKET_POLL_S", "HUNT_ENRICH"])
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name):
    monkeypatch.setenv(f"TAILKEEPER_{name}", "host/?api-key=secret")
    with pytest.raises(BadInput, match=name) as refusal:
        MarketSettings.load()
    assert "secret" not in str(refusal.value)
