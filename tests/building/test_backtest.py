import json
from contextlib import closing
from itertools import pairwise

import pytest

from tailkeeper.building.backtest import lives
from tailkeeper.building.backtest.lives import Life, Move
from tailkeeper.building.backtest.run import backtest
from tailkeeper.building.costs import PLAIN_BILL
from tailkeeper_sdk.bundled import HARVESTER, REWARDER, STARTER
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.pump.maths import INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS
from tailkeeper_sdk.tape import Launched, Priced, TapeWriter
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.building.helpers import subject, tailkeeper
from tests.wire import serving

STARTERS = [STARTER.source, "--binary", STARTER.idl_path.with_suffix(".so")]
ALWAYS_BURN = {"rules": [{"when": {}, "option": "burn", "size": 2}]}


def life(*moves, seconds=600):
    return Life("drawn", True, seconds, [Move(at, round(net * SOL)) for at, net in moves])


async def run(tried, lived, pot=SOL, ask_model=False):
    result = await backtest("test", tried, [lived], pot=pot, ask_model=ask_model, on_progress=lambda _: None)
    return result.coins[0]


async def test_the_starter_burns_in_a_dip_and_the_pot_pays_for_it():
    # The SOL in the curve, virtual included, falls from 34 to 30.5: a dip of 20%.
    coin = await run(subject(), life((1, 4), (100, 0.5)))
    (act,) = coin.agent.acts
    assert (act.at, act.option, act.size) == (102, "burn", 0)
    assert coin.agent.holds == {"chose_hold": 1}
    agent, hold = coin.agent.points[-1], coin.hold.points[-1]
    assert agent.at == hold.at == 600
    assert hold.worth == pytest.approx(SOL + 7.5 * SOL * 0.003, abs=10_000)  # the creator's fee is 0.3%
    lost = coin.agent.cost + PLAIN_BILL
    assert hold.worth - agent.worth == pytest.approx(lost, rel=0.01)
    # On the curve the price goes with the square of the SOL in it.
    assert agent.price / hold.price == pytest.approx((1 + coin.agent.cost / 1.0125 / 30.5e9) ** 2, abs=1e-6)


async def test_the_cadence_and_the_day_cap_hold():
    busy = life(*((at, 10 + at % 2) for at in range(1, 600, 3)))
    coin = await run(subject(rules=ALWAYS_BURN), busy, pot=SOL // 2)
    assert min(later.at - earlier.at for earlier, later in pairwise(coin.agent.acts)) == 10
    assert coin.agent.sleeps["capped"] >= 1
    assert 0.1 * SOL < coin.agent.cost + coin.agent.bills <= 0.2 * coin.hold.points[-1].worth * 1.01


async def test_a_timer_stops_an_hour_after_the_last_trade_and_starts_with_the_next():
    tried = subject(agent={"cadence": {"on": "step", "minSecs": 1000}}, rules=ALWAYS_BURN)
    coin = await run(tried, life((1, 10), (20_000, 20), seconds=20_500))
    assert [act.at for act in coin.agent.acts] == [1002, 2002, 3002, 20_002]
    assert (coin.agent.sleeps, coin.agent.holds) == ({"no_trades": 1}, {"gate: abandoned": 1})


async def test_an_empty_pot_sleeps_and_a_failing_step_is_counted():
    quiet = life((1, 1), (20, 2), (200, 3))
    assert (await run(subject(rules=ALWAYS_BURN), quiet, pot=0)).agent.sleeps == {"small_pot": 1}
    coin = await run(subject(rules=ALWAYS_BURN, needs={"swapAccounts": False}), quiet)
    assert (coin.agent.acts, coin.agent.refusals) == ([], {"burn: MissingSwapAccounts": 3})


async def test_the_other_examples_keep_acting_across_a_graduation():
    rally = life((1, 30), (200, 20), (400, 50), (900, 100), (1100, 80), (2000, 130), seconds=2700)
    rewarder, harvester = [
        (await run(subject(example), rally, pot=20 * SOL)).agent for example in (REWARDER, HARVESTER)
    ]
    assert [("gave holders" in act.did) for act in rewarder.acts] == [True] * 5
    assert [act.option for act in harvester.acts] == ["buy_back", "take_profit"] * 2
    assert harvester.points[-1].price > 9e8
    assert not harvester.refusals


async def test_a_configured_model_is_asked_only_on_request_and_its_failure_is_a_hold(monkeypatch):
    asked = []

    async def refuse(scope, receive, send):
        asked.append(scope["path"])
        await send({"type": "http.response.start", "status": 401, "headers": []})
        await send({"type": "http.response.body", "body": b"{}"})

    with pytest.raises(BadInput, match="needs a model"):
        await run(subject(), life((1, 4)), ask_model=True)
    async with serving(refuse) as url:
        monkeypatch.setenv("TAILKEEPER_CHAT_URL", url)
        monkeypatch.setenv("TAILKEEPER_CHAT_MODEL", "small")
        assert (await run(subject(rules=ALWAYS_BURN), life((1, 4)))).agent.acts
        assert not asked
        coin = await run(subject(rules=ALWAYS_BURN), life((1, 4)), ask_model=True)
    assert asked
    assert [reason.split(":")[0] for reason in coin.agent.holds] == ["model_failed"]
    assert not coin.agent.acts


@pytest.mark.parametrize(("lacking", "cause"), [("rules", "no rules.json"), ("agent", "always holds")])
async def test_a_script_with_nothing_to_answer_is_refused(lacking, cause):
    with pytest.raises(BadInput, match=cause):
        await run(subject(**{lacking: None}), life((1, 4)))


async def test_coins_that_run_at_once_end_as_each_does_alone(monkeypatch):
    monkeypatch.setattr("tailkeeper.building.backtest.run.MOVES_WORTH_A_PROCESS", 1)
    lived = [life((1, 4), (100, 0.5)), life((1, 30), (50, 10))]
    together = await backtest("test", subject(), lived, pot=SOL, ask_model=False, on_progress=lambda _: None)
    assert together.coins == [await run(subject(), each) for each in lived]


def test_simulated_lives_follow_their_seed_and_last_a_week():
    first = lives.simulated(3, seed=1, days=7)
    assert first == lives.simulated(4, seed=1, days=7)[:3]
    assert first[0].moves != lives.simulated(1, seed=2, days=7)[0].moves
    assert [each.seconds for each in first] == [7 * 86_400] * 3
    assert [max(move.net for move in each.moves) > 85 * SOL for each in first] == [False, True, False]


def test_the_command_labels_each_coin_and_keeps_a_tapes_text_inert(tmp_path):
    tape, page, mint = tmp_path / "market.tape", tmp_path / "report.html", '<b>"[red]\x1b'
    with closing(TapeWriter(tape, 1000)) as writer:
        writer.write(Launched(1000, mint, 1000))
        for second in range(40):
            sol = INITIAL_VIRTUAL_SOL + (20 - abs(second - 20)) * SOL
            writer.write(
                Priced(1000 + 5 * second, mint, sol, INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS // sol, 1)
            )
    flags = [*STARTERS, "--tape", tape, "--simulated", 1, "--days", 0.01, "--report", page]
    recorded, simulated = json.loads(tailkeeper("backtest", *flags, "--json").stdout)["coins"]
    assert (recorded["simulated"], simulated["simulated"], recorded["seconds"]) == (False, True, 197)
    assert max(price for _, price, _ in recorded["hold"]["points"]) == pytest.approx(
        50**2 / 32.19 * 1e6, rel=1e-4
    )
    table, html = tailkeeper("backtest", *flags).stdout, page.read_text()
    assert "recorded: <b>" in table
    assert "simulated: swings 1.1" in table
    assert ("<b>" in html, html.count("<polyline"), "<circle" in html) == (False, 8, True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--report", "agent.json"], "must end in .html"),
        (["--simulated", 0], "no coins"),
    ],
)
def test_bad_flags_are_refused_before_any_work(flags, cause):
    with pytest.raises(BadInput, match=cause):
        tailkeeper("backtest", *STARTERS, *flags)
