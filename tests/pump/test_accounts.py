import json
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.localnet.genesis import pump_svm
from tailkeeper_sdk.pump import addresses
from tailkeeper_sdk.pump.accounts import Curve, FeeConfig, Global, GlobalConfig, Pool, trade_fees
from tailkeeper_sdk.pump.maths import SUPPLY, Fees
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, Mint, TokenAccount, ata, wsol_ata


@pytest.fixture(scope="module")
def mainnet(recorded):
    rows = json.loads((recorded / "accounts" / "mainnet_2026-10-06.json").read_text())
    return {row["role"]: row | {"data": b64decode(row["data_base64"])} for row in rows}


@pytest.fixture(scope="module")
def schedule(recorded):
    row = json.loads((recorded / "accounts" / "amm_fee_config.json").read_text())
    assert row["pubkey"] == str(addresses.POOL_FEE_CONFIG)
    return FeeConfig.from_bytes(b64decode(row["data_base64"]))


def test_every_recorded_curve_is_read(recorded):
    rows = json.loads((recorded / "accounts" / "curves_2026-07.json").read_text())
    curves = [Curve.from_bytes(b64decode(row["data_b64"])) for row in rows]
    assert len(curves) == 17
    for flag in ("mayhem", "cashback", "complete"):
        assert {getattr(curve, flag) for curve in curves} == {True, False}
    for curve in curves:
        if not (curve.mayhem or curve.complete) and curve.quoted_in_sol:
            assert curve.virtual_sol - curve.real_sol == 30 * 10**9
            assert curve.virtual_tokens - curve.real_tokens == 279_900_000 * 10**6


def test_a_live_curve_has_a_price_and_a_migrated_one_has_none(mainnet):
    for role in ("curve_active", "curve_migrated"):
        assert (
            str(addresses.curve_address(Pubkey.from_string(mainnet[role]["mint"]))) == mainnet[role]["pubkey"]
        )
    live, migrated = (Curve.from_bytes(mainnet[role]["data"]) for role in ("curve_active", "curve_migrated"))
    assert live.market_cap == pytest.approx(live.virtual_sol**2 / 32.19e9, rel=1e-6)
    assert 0 < live.unswept_creator_fee < mainnet["curve_active"]["lamports"] - live.real_sol
    assert (migrated.complete, migrated.market_cap, migrated.progress_bps) == (True, None, 10_000)


def test_a_curve_of_any_length_is_read_by_its_prefix(mainnet):
    data = mainnet["curve_active"]["data"]
    whole, oldest = Curve.from_bytes(data), Curve.from_bytes(data[:49])
    assert Curve.from_bytes(data + b"\xff" * 100) == whole
    assert (oldest.reserves, oldest.creator, oldest.quoted_in_sol) == (whole.reserves, None, True)
    with pytest.raises(BadData):
        Curve.from_bytes(data[:48])


def test_a_curve_quoted_in_another_mint_has_no_market_cap(mainnet):
    data = mainnet["curve_active"]["data"]
    assert Curve.from_bytes(data[:83] + bytes(Pubkey.new_unique()) + data[115:]).market_cap is None


def test_a_pool_prices_against_its_vault_and_its_boost(mainnet):
    pool = Pool.from_bytes(mainnet["pool"]["data"])
    address = addresses.pool_address(pool.mint)
    assert (str(pool.mint), str(address)) == (mainnet["pool"]["mint"], mainnet["pool"]["pubkey"])
    assert (pool.token_vault, pool.sol_vault) == (
        ata(address, pool.mint, TOKEN_2022_PROGRAM),
        wsol_ata(address),
    )
    tokens, sol = (
        TokenAccount.from_bytes(mainnet[f"pool_{side}_vault"]["data"]) for side in ("base", "quote")
    )
    assert (tokens.mint, tokens.owner, tokens.delegate, sol.owner) == (pool.mint, address, None, address)
    reserves = pool.reserves(sol_in_vault=sol.amount, tokens_in_vault=tokens.amount)
    assert reserves.sol == pytest.approx((13.48 + 17.58) * 1e9, rel=1e-3)


def test_recipients_come_from_global(mainnet):
    assert mainnet["pump_global"]["pubkey"] == str(addresses.GLOBAL)
    settings = Global.from_bytes(mainnet["pump_global"]["data"])
    assert len(set(settings.fee_recipients)) == len(set(settings.buyback_recipients)) == 8
    assert {settings.buyback_recipient(Pubkey(bytes([n]) * 32)) for n in range(8)} == set(
        settings.buyback_recipients
    )
    with pytest.raises(BadData):
        Global.from_bytes(mainnet["pump_global"]["data"][:741]).buyback_recipient(Pubkey.new_unique())


def test_the_highest_tier_at_or_under_the_market_cap_applies_here_as_on_mainnet(schedule):
    assert schedule.fees(420 * 10**9 - 1) == Fees(2, 93, 30)
    assert schedule.fees(420 * 10**9) == Fees(20, 5, 95)
    assert schedule.fees(10**18) == Fees(20, 5, 5)
    assert FeeConfig.from_bytes(pump_svm().get_account(addresses.POOL_FEE_CONFIG).data) == schedule


@pytest.mark.parametrize(
    ("configurable", "changes", "bps"),
    [
        (True, {}, 30),
        (True, {"creator_fee_bps": 200}, 200),
        (False, {"creator_fee_bps": 200}, 30),
        (True, {"creator": None}, 0),
    ],
)
def test_a_coins_own_creator_rate_counts_only_while_it_is_allowed(
    mainnet, schedule, configurable, changes, bps
):
    settings = replace(
        Global.from_bytes(mainnet["pump_global"]["data"]), creator_fee_configurable=configurable
    )
    curve = replace(Curve.from_bytes(mainnet["curve_active"]["data"]), **{"creator_fee_bps": 0} | changes)
    assert trade_fees(settings, schedule, curve, curve.reserves, SUPPLY).creator_bps == bps


@pytest.mark.parametrize("kind", [Curve, Pool, Global, GlobalConfig, FeeConfig, TokenAccount, Mint])
@given(data=st.binary(max_size=60))
def test_other_bytes_are_refused(kind, data):
    with pytest.raises(BadData):
        kind.from_bytes(data + bytes(400))
