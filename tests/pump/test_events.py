import json
from base64 import b64decode, b64encode
from collections import Counter
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS
from tailkeeper_sdk.pump import curve, maths, swap
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, SWAP_PROGRAM, pool_address
from tailkeeper_sdk.pump.events import (
    LOG_TRUNCATED,
    Completed,
    Created,
    CurveTrade,
    events_from_logs,
    events_from_transaction,
)
from tailkeeper_sdk.rpc import Transaction
from tests.pump.svm import SOL, Launched

ENTER, LEAVE = f"Program {PUMP_PROGRAM} invoke [1]", f"Program {PUMP_PROGRAM} success"
STRANGER = Pubkey.new_unique()


def logged(data):
    return f"Program data: {b64encode(data).decode()}"


@pytest.fixture(scope="module")
def samples():
    """A real launch, curve trade and pool trade: the program and the event's bytes."""
    coin, found = Launched(), {}

    def keep(name, program):
        line = next(line for line in coin.meta.logs() if line.startswith("Program data: "))
        found[name] = program, b64decode(line.split()[2])

    keep("launch", PUMP_PROGRAM)
    coin.send(curve.spend(CURVE_SETTINGS, *coin.who, lamports=SOL, min_tokens=1))
    keep("trade", PUMP_PROGRAM)
    coin.graduate()
    coin.send(swap.spend(POOL_SETTINGS, *coin.who, lamports=SOL, min_tokens=1))
    keep("swap", SWAP_PROGRAM)
    return found


def test_every_recorded_log_is_read_and_its_trades_obey_our_maths(recorded):
    lines = (recorded / "feed" / "logs_subscribe_pumpfun.jsonl").read_text().splitlines()
    frames = [json.loads(json.loads(line)["raw"]) for line in lines]
    values = [frame["params"]["result"]["value"] for frame in frames if "params" in frame]
    events = [event for value in values if not value["err"] for event in events_from_logs(value["logs"])]
    assert Counter(map(type, events)) == {CurveTrade: 93, Created: 19}
    ordinary = [event for event in events if isinstance(event, CurveTrade) and not event.mayhem]
    assert len(ordinary) == 85
    for trade in (trade for trade in ordinary if trade.quoted_in_sol):
        sign = 1 if trade.is_buy else -1
        before = maths.Reserves(
            trade.virtual_sol - sign * trade.sol, trade.virtual_tokens + sign * trade.tokens, 10**15
        )
        quote = (maths.quote_buy if trade.is_buy else maths.quote_sell)(
            before, maths.USUAL_CURVE_FEES, trade.tokens
        )
        # A buy for a budget may leave the curve a lamport more than its tokens cost.
        assert 0 <= trade.sol - quote.swapped <= trade.is_buy
        assert abs(trade.protocol_fee - quote.protocol_fee) <= trade.is_buy


@pytest.mark.parametrize(
    ("name", "kinds"), [("buy_v2", [CurveTrade]), ("create_v2_and_buy", [Created, CurveTrade])]
)
def test_a_recorded_transaction_tells_the_same_in_its_logs_calls_and_balances(recorded, name, kinds):
    reply = json.loads((recorded / "transactions" / f"{name}.json").read_text())["result"]
    landed = msgspec.convert(reply, Transaction, strict=False)
    events = events_from_logs(landed.meta.log_messages)
    assert list(map(type, events)) == kinds
    assert events_from_transaction(landed) == events
    assert events[-1].tokens == landed.tokens_gained(events[-1].user, events[-1].mint)


def test_a_coins_life_is_told_by_its_events():
    coin = Launched("Näme ✓", "x invoke [1]", "ipfs://abc")
    (created,) = coin.logged()
    assert (created.name, created.symbol, created.uri) == ("Näme ✓", "x invoke [1]", "ipfs://abc")
    assert (created.mint, created.user, created.creator) == tuple(
        map(str, (coin.mint, coin.user, coin.creator))
    )
    assert coin.buy_out()[1] == Completed(str(coin.mint), str(coin.user), 0)
    coin.send(curve.migrate(CURVE_SETTINGS, *coin.who))
    (migrated,), (reserves, _) = coin.called(), coin.terms()
    assert (migrated.mint, migrated.pool) == (str(coin.mint), str(pool_address(coin.mint)))
    assert (migrated.sol, migrated.tokens) == (reserves.sol, reserves.tokens)


def test_a_buy_that_runs_past_the_curve_is_told_whole_and_ends_at_the_pools_first_price():
    coin = Launched()
    on_curve, _, beyond = coin.send(curve.spend(CURVE_SETTINGS, *coin.who, lamports=100 * SOL, min_tokens=1))
    assert coin.called() == coin.logged()
    assert (beyond.pool, beyond.user) == (str(pool_address(coin.mint)), str(coin.user))
    assert on_curve.tokens + beyond.tokens == coin.tokens()
    paid = sum(part.sol + part.protocol_fee + part.creator_fee for part in (on_curve, beyond))
    assert paid == pytest.approx(100 * SOL, abs=2)
    coin.send(curve.migrate(CURVE_SETTINGS, *coin.who))
    reserves, _ = coin.terms()
    assert (beyond.virtual_sol, beyond.virtual_tokens) == (reserves.sol, reserves.tokens)


@pytest.mark.parametrize(
    ("before", "counts"),
    [
        ([ENTER], True),
        ([ENTER, f"Program {STRANGER} invoke [2]", f"Program {STRANGER} success"], True),
        ([ENTER, "Program log: invoke [2]", "Program log: success"], True),
        ([], False),
        ([ENTER, LEAVE], False),
        ([ENTER, f"Program {STRANGER} invoke [2]"], False),
        ([ENTER, f"Program {STRANGER} invoke [2]", "Program log: success"], False),
        ([f"Program {STRANGER} invoke [1]", f"Program log: {ENTER}"], False),
        ([f"Program {STRANGER} invoke [1]", ENTER, LEAVE], False),
        ([f"Program {SWAP_PROGRAM} invoke [1]"], False),
        ([ENTER, LOG_TRUNCATED], False),
    ],
)
def test_an_event_counts_only_when_pump_itself_logged_it(samples, before, counts):
    assert len(events_from_logs([*before, logged(samples["trade"][1])])) == counts


def test_an_event_that_has_grown_or_is_older_is_read_by_its_prefix(samples):
    data = samples["trade"][1]
    whole, grown, oldest = events_from_logs([ENTER, *map(logged, (data, data + b"\xff" * 64, data[:129]))])
    assert grown == whole
    assert (oldest.virtual_sol, oldest.real_tokens) == (whole.virtual_sol, whole.real_tokens)


def test_a_trade_quoted_in_another_mint_says_so(samples):
    data = samples["trade"][1]
    at = 262 + data[258] + 37
    (trade,) = events_from_logs([ENTER, logged(data[:at] + bytes(STRANGER) + data[at + 32 :])])
    assert not trade.quoted_in_sol


@given(
    name=st.sampled_from(["launch", "trade", "swap"]),
    cut=st.integers(0, 500),
    tail=st.binary(),
    line=st.text(),
)
def test_damaged_logs_raise_nothing_but_bad_data(samples, name, cut, tail, line):
    program, data = samples[name]
    with suppress(BadData):
        lines = [f"Program {program} invoke [1]", logged(data[:cut] + tail), line, f"Program data: {line}"]
        assert len(events_from_logs(lines)) <= 1


def calls_of(steps):
    return st.tuples(st.sampled_from([PUMP_PROGRAM, STRANGER]), st.lists(steps, max_size=5))


@given(calls_of(st.recursive(st.none(), calls_of)))
def test_in_any_tree_of_calls_only_pumps_own_lines_count(samples, call):
    """In a call's steps, None is a line that looks like a trade."""
    line, logs, own = logged(samples["trade"][1]), [], []

    def run(program, steps):
        logs.append(f"Program {program} invoke [1]")
        for step in steps:
            if step:
                run(*step)
            else:
                logs.append(line)
                own.append(program == PUMP_PROGRAM)
        logs.append(f"Program {program} success")

    run(*call)
    assert len(events_from_logs(logs)) == sum(own)
