import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.hunt.parts import FITTED, PARTS
from tailkeeper.hunt.score import Judge
from tailkeeper.hunt.screen import bar_for, is_candidate, shortlist
from tailkeeper.hunt.weights import SHIPPED, Weights
from tailkeeper.market.launch import Launch
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.settings import MarketSettings
from tailkeeper.replay.clock import VirtualClock
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape import Inspected
from tests.desks.floor import T0, hot, priced, tape

JUDGE = Judge.load()


async def market_at(seconds, *runs, push=False):
    clock = VirtualClock(T0)
    player = TapePlayer(tape(*runs), MarketSettings(market_push=push), clock)
    await clock.sleep(seconds)
    player.advance()
    return player.market


async def test_each_known_part_has_one_tag_and_the_tags_add_up_to_the_score():
    facts = Inspected(T0 + 60, "AAA", dev_holds=0.2, top_share=0.45, socials=("twitter",))
    launch = (await market_at(120, hot("AAA", creator="dev", launch_buy=2 * 10**9), facts)).get("AAA")
    tags = JUDGE.tags(launch, T0 + 120)
    assert [(tag.text, tag.prior) for tag in tags] == [
        ("+26.2 SOL in the last minute", False),
        ("traded in 100% of the last minute", False),
        ("73% of the curve", False),
        ("0% under its peak", False),
        ("2 min old", False),
        ("dev bought 2.0 SOL at launch", True),
        ("dev holds 20.0%", True),
        ("top ten wallets hold 45%", True),
        ("1 social link", True),
        ("0 other launches by its dev today", True),
        ("0 earlier coins with its ticker", True),
    ]
    assert {tag.part: tag.key for tag in tags}["dev_holds"] == "large dev bag"
    added = Weights.read(SHIPPED).start + sum(tag.points for tag in tags)
    assert JUDGE.score(launch, T0 + 120) == pytest.approx(added, abs=3)


def test_unknown_facts_are_neutral_and_have_no_tag():
    assert JUDGE.tags(Launch("mint"), T0) == ()
    assert JUDGE.score(Launch("mint"), T0) == round(Weights.read(SHIPPED).start)


async def test_a_mayhem_coin_is_not_judged_by_its_wallets_or_its_reserves():
    market = await market_at(120, hot("AAA", mayhem=True), Inspected(T0 + 60, "AAA", top_share=0.9))
    [seen] = shortlist(market.young(), JUDGE, T0 + 120, (), 8)
    assert seen.mayhem
    assert not {"top_share", "inflow"} & {tag.part for tag in seen.tags}


async def test_polling_and_push_score_alike():
    polled, pushed = [(await market_at(120, hot("AAA"), push=push)).get("AAA") for push in (False, True)]
    assert JUDGE.score(polled, T0 + 120) == JUDGE.score(pushed, T0 + 120) >= 62


@pytest.mark.parametrize("size", [1, 5, 24])
async def test_passing_over_hopeless_launches_changes_no_shortlist(size):
    runs = [hot(f"C{n}", 7 * n, sol=30 + (n * 37 % 45) ** 2 / 45) for n in range(60)]
    launches, now = (await market_at(480, *runs)).young(), T0 + 480
    scores = [(launch.mint, JUDGE.score(launch, now)) for launch in launches]
    best = sorted(scores, key=lambda each: -each[1])[:size]
    assert [(seen.mint, seen.score) for seen in shortlist(launches, JUDGE, now, (), size)] == best
    assert all(JUDGE.ceiling(launch) >= JUDGE.score(launch, now) for launch in launches)
    assert min(map(JUDGE.ceiling, launches)) < best[-1][1]


@given(st.tuples(*[st.none() | st.floats(-1e12, 1e12)] * len(PARTS)))
def test_any_facts_give_a_score_out_of_a_hundred(measures):
    assert 0 <= JUDGE.total(measures) <= 100


@pytest.mark.parametrize(
    ("age", "sol", "stale_s", "expected"),
    [
        (29, 40, 0, False),
        (30, 40, 0, True),
        (1_200, 40, 0, True),
        (1_192, 40, 9, False),
        (200, 80, 0, True),
        (200, 81, 0, False),
        (200, 40, 60, True),
        (200, 40, 61, False),
    ],
)
async def test_candidates(age, sol, stale_s, expected):
    market = await market_at(age, hot("AAA")[0], priced("AAA", 1, sol))
    assert is_candidate(market.get("AAA"), T0 + age + stale_s, ()) == expected


def test_archetypes_move_the_bar():
    bars = [bar_for(archetype, 62) for archetype in ("degen", "jester", "balanced", "analyst", "watchdog")]
    assert bars == [54, 58, 62, 68, 72]


def test_the_shipped_weights_were_fitted_to_todays_parts():
    assert {name: curve.knots for name, curve in Weights.read(SHIPPED).parts.items()} == {
        part.name: part.knots for part in FITTED
    }


def test_weights_saved_on_windows_are_the_same(tmp_path):
    (tmp_path / "w.json").write_bytes(b"\xef\xbb\xbf" + SHIPPED.read_bytes().replace(b"\n", b"\r\n"))
    assert Weights.read(tmp_path / "w.json") == Weights.read(SHIPPED)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda weights: weights.update(version=2), "version"),
        (lambda weights: weights["parts"].pop("age"), "the parts must be"),
        (lambda weights: weights["parts"]["age"]["knots"].reverse(), "must rise"),
        (lambda weights: weights["parts"]["age"]["points"].pop(), "each knot needs"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(tmp_path, edit, cause):
    weights = json.loads(SHIPPED.read_text())
    edit(weights)
    (tmp_path / "w.json").write_text(json.dumps(weights))
    with pytest.raises(BadInput, match=rf"w\.json.*{cause}"):
        Judge.load(tmp_path / "w.json")
