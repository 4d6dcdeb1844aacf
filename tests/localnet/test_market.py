import json
from collections import defaultdict
from itertools import islice, takewhile

import pytest
from solders.keypair import Keypair
from websockets.sync.client import connect

from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.localnet.market.cues import GRADUATION_CAP, Launch, Move
from tailkeeper_sdk.localnet.market.guests import Guests
from tailkeeper_sdk.localnet.market.simulated import simulated
from tailkeeper_sdk.localnet.market.taped import taped
from tailkeeper_sdk.localnet.market.traders import Traders, local_mint
from tailkeeper_sdk.localnet.store import open_store
from tailkeeper_sdk.pump import curve, maths
from tailkeeper_sdk.pump.addresses import pool_address
from tailkeeper_sdk.pump.events import CurveTrade, Migrated, PoolTrade
from tailkeeper_sdk.tape import Graduated, Launched, Priced, TapeWriter, open_tape
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, create_ata
from tests.localnet.client import SOL, Client, until


@pytest.fixture
def chain(tmp_path):
    with open_store(tmp_path) as store:
        yield Chain(store, {}, speed=1, blockhash_life_s=600, keep_slots=None)


def landing(chain):
    """A list that grows by each transaction that lands."""
    landed = []
    chain.on_confirmed.append(lambda slot: landed.extend(slot.landed))
    return landed


def cap(traders, mint):
    reserves = traders.reserves(mint)
    return maths.market_cap(reserves.sol, reserves.tokens)


def perform(chain, cues):
    """Yields each move with the market cap that it left."""
    traders = Traders(chain, 1)
    for cue in cues:
        if isinstance(cue, Launch):
            traders.launch(cue)
        else:
            traders.move_to(mint := local_mint(cue.coin), cue.cap)
            yield cue, cap(traders, mint)
        chain.seal()


def test_a_seed_gives_one_market_from_wherever_it_is_resumed():
    cues = list(takewhile(lambda cue: cue.at < 1600, simulated(7, -1)))
    assert [cue.at for cue in cues] == sorted(cue.at for cue in cues)
    assert list(islice(simulated(7, cues[-500].at), 499)) == cues[-499:]
    assert next(simulated(8, -1)) != cues[0]


def test_most_simulated_coins_die_some_run_and_a_few_graduate():
    peaks = defaultdict(float)
    for cue in takewhile(lambda cue: cue.at < 2000, simulated(1, -1)):
        peaks[cue.coin] = max(peaks[cue.coin], cue.cap if isinstance(cue, Move) else 0)
    ran, graduated = (
        sum(peak >= bar for peak in peaks.values()) / len(peaks) for bar in (45e9, GRADUATION_CAP)
    )
    assert 0.01 < graduated < 0.1 < ran < 0.4


def test_simulated_trades_all_succeed_on_the_real_programs_before_and_after_graduation(chain):
    landed = landing(chain)
    list(perform(chain, takewhile(lambda cue: cue.at < 300, simulated(1, -1))))
    assert [item.outcome.err for item in landed if item.outcome.err] == []
    events = [event for item in landed for event in item.events()]
    assert any(isinstance(event, Migrated) for event in events)
    for kind in (CurveTrade, PoolTrade):
        assert {event.is_buy for event in events if isinstance(event, kind)} == {True, False}
    assert len({event.user for event in events if isinstance(event, CurveTrade)}) > 300


def test_curves_follow_the_recorded_paths(chain, recorded):
    with open_tape(recorded / "paths" / "ticks_2.csv.gz") as tape:
        moves = list(perform(chain, islice(taped(tape, -1), 1000)))
    assert len(moves) > 750
    assert max(abs(reached / cue.cap - 1) for cue, reached in moves if cue.cap < GRADUATION_CAP) < 1e-5


def guests_lives(chain, count, seconds, bought):
    """Each guest's market cap, and whether it has graduated, second by second."""
    traders, mints = Traders(chain, 1), []
    guests, wallet = Guests(chain, traders, 1), Keypair()
    chain.airdrop(me := wallet.pubkey(), 1000 * SOL)
    for key in (Keypair() for _ in range(count)):
        create = curve.create(mint := key.pubkey(), me, me, "Guest", "GUEST", "")
        who = (mint, me, TOKEN_2022_PROGRAM)
        buy = curve.buy(CURVE_SETTINGS, *who, tokens=bought, max_lamports=100 * SOL)
        chain.run([create, create_ata(me, me, mint, TOKEN_2022_PROGRAM), buy], me, [wallet, key])
        guests.welcome(str(mint))
        mints.append(mint)
    start, lives = chain.clock.now(), [[] for _ in mints]
    for second in range(seconds):
        while guests.trade_one(start + second):
            chain.seal()
        for life, mint in zip(lives, mints, strict=True):
            life.append((cap(traders, mint), traders.reserves(mint).for_sale is None))
    return lives


@pytest.mark.parametrize("bought", [10**9, 100 * 10**12])
def test_a_guest_runs_up_dips_and_stays_alive_and_every_third_graduates(chain, bought):
    lives = guests_lives(chain, 5, 700, bought)
    assert [life[300][1] for life in lives] == [False, True, False, False, True]
    for life in lives:
        opening, late = [cap for cap, _ in life[:7]], [cap for cap, _ in life[380:]]
        assert max(opening) > 1.5 * opening[0]
        assert min(opening[opening.index(max(opening)) :]) < 0.8 * max(opening)
        assert len(set(late)) > 50
        assert min(late) < 0.8 * max(late)


def test_a_coin_launched_by_rpc_is_traded_and_still_is_after_a_restart(start_localnet):
    chain = start_localnet("--speed", 10)
    rpc = Client(chain)
    mint = rpc.launch(rpc.wallet())
    until(lambda: len(rpc.history(mint)) > 12)
    chain.kill()
    rpc = Client(start_localnet("--speed", 10, data=chain.data))
    known = len(rpc.history(mint))
    until(lambda: len(rpc.history(mint)) > known + 3)


def test_a_tape_carries_on_where_a_killed_chain_left_it(start_localnet, tmp_path):
    def priced(at, sol):
        tokens = maths.INITIAL_VIRTUAL_SOL * maths.INITIAL_VIRTUAL_TOKENS // sol
        return Priced(at, "taped", sol, tokens, 1)

    start, path = 1_800_000_000, tmp_path / "market.jsonl"
    launched = Launched(start, "taped", start, symbol="é" * 20, uri="https://example.invalid/coin.json")
    with TapeWriter(path, start) as tape:
        for event in (launched, priced(start + 0.1, 50 * SOL), priced(start + 0.2, 40 * SOL)):
            tape.write(event)
        tape.write(Graduated(start + 300, "taped"))
    chain, mint = start_localnet("--tape", path), local_mint("taped")
    rpc = Client(chain)
    until(lambda: (state := rpc.curve(mint)) and abs(state.virtual_sol - 40 * SOL) < 100)
    assert b"example.invalid" not in rpc.data(mint)
    before = rpc.history(mint)
    chain.kill()

    rpc = Client(start_localnet("--tape", path, "--speed", 300, data=chain.data))
    until(lambda: rpc.data(pool_address(mint)))
    assert rpc.history(mint)[2:] == before  # only the last buy and the migration are new


def test_the_feed_announces_simulated_launches_whose_curves_can_be_read(start_localnet):
    chain = start_localnet("--speed", 20)
    with connect(chain.feed_url, proxy=None) as feed:
        feed.send('{"method": "subscribeNewToken"}')
        _, launch = (json.loads(feed.recv(30)) for _ in range(2))
    assert launch["initialBuy"] > 0
    assert Client(chain).data(launch["bondingCurveKey"])
