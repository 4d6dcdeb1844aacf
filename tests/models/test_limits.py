import asyncio
import time

import pytest
from starlette.responses import Response

from tailkeeper.models.interface import OverBudget
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.replay.clock import VirtualClock
from tailkeeper.store import books
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.errors import BadInput
from tests.models.provider import decide


async def acts(models, coin):
    """How many times in a row, before the budget stops it."""
    count = 0
    while (reason := (await decide(models, coin=coin)).outcome.reason) is Reason.ACT:
        count += 1
    assert reason is Reason.OVER_BUDGET
    return count


async def test_the_budgets_roll_and_survive_a_restart(provider, tmp_path):
    settings = provider.settings(model_day_tokens=3500, model_coin_day_tokens=2200)

    async def run(hours, *coins):
        with Database.open(tmp_path / "keeper.db") as database:
            async with Models(settings, database, VirtualClock(hours * 3600)) as models:
                return [await acts(models, coin) for coin in coins], await database.read(books.totals)

    (first, second, third), totals = await run(23.9, "a", "b", "c")
    assert (first > second > third == 0, 2200 < totals.tokens["decisions"] <= 3500) == (True, True)
    assert totals.models["decisions"] == 10 * totals.tokens["decisions"]
    assert (await run(24.1, "a", "d"))[0] == (await run(47.8, "a", "d"))[0] == [0, 0]
    assert (await run(48.1, "a"))[0] == [first]


@pytest.mark.parametrize("provider", ["chat"], indirect=True)
async def test_one_use_cannot_spend_anothers_budget(provider, database):
    async with Models(provider.settings(model_day_tokens=2000), database) as models:
        with pytest.raises(OverBudget):
            await models.chat("workshop").ask("", "x" * 6000, deadline_s=30)
        assert provider.requests == []
        assert await acts(models, "a")
        assert await models.chat("desks").ask("", "", deadline_s=30)


async def test_no_more_requests_are_open_than_allowed(provider, database):
    provider.delay = 0.03
    async with Models(provider.settings(chat_concurrency=2, systemone_concurrency=2), database) as models:
        results = await asyncio.gather(*(decide(models) for _ in range(6)))
    assert ({each.outcome.reason for each in results}, provider.most_open) == ({Reason.ACT}, 2)


async def test_a_busy_server_is_asked_again_when_it_says(provider, models):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return provider.usual(request) if times[1:] else Response("", 429, {"retry-after": "1"})

    provider.answer = answer
    assert (await decide(models)).outcome.reason is Reason.ACT
    assert times[1] - times[0] >= 1


async def test_during_a_long_pause_every_coin_holds_without_asking(provider, models):
    provider.answer = lambda _: Response("", 429, {"retry-after": "120"})
    details = [(await decide(models, coin=coin)).outcome.detail for coin in "abc"]
    assert (details, len(provider.requests)) == (["the model's server answered HTTP 429"] * 3, 1)


async def test_without_a_price_the_cost_is_unknown(provider, database):
    unpriced = dict.fromkeys(["chat_input_sol", "chat_output_sol", "systemone_input_sol"])
    async with Models(provider.settings(**unpriced), database) as models:
        assert (await decide(models)).usage.cost is None


CHAT = {"chat_url": "http://127.0.0.1/secret", "chat_model": "tiny"}
SYSTEMONE = {"systemone_url": "http://127.0.0.1/secret"}


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({}, None),
        (CHAT, "tiny"),
        (CHAT | SYSTEMONE, "jev-latest"),
        (CHAT | SYSTEMONE | {"companion_model": "chat"}, "tiny"),
        (CHAT | SYSTEMONE | {"companion_model": "rules"}, None),
    ],
)
async def test_the_settings_choose_what_decides(database, settings, name):
    async with Models(ModelSettings.load(**settings), database) as models:
        assert (models.companion and models.companion.name) == name
        assert (models.chat("desks") is None) == (not settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"chat_url": "http://127.0.0.1/secret"},
        {"chat_model": "tiny"},
        {"chat_key": "secret"},
        CHAT | {"chat_url": "127.0.0.1/secret"},
        CHAT | {"chat_key": "secret\n"},
        CHAT | {"chat_input_sol": 0.1},
        CHAT | {"companion_model": "systemone"},
        {"systemone_key": "Bearer secret"},
        {"systemone_input_sol": 42_000},
    ],
)
def test_half_a_setup_is_refused_by_name(settings):
    with pytest.raises(BadInput, match="TAILKEEPER_") as refusal:
        ModelSettings.load(**settings)
    assert "secret" not in str(refusal.value)
