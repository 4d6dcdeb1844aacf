import asyncio
import re

from playwright.async_api import expect

from tailkeeper.trading.settings import TradingSettings
from tailkeeper_api.pages import coin
from tests.api.stand import standing
from tests.browser.visiting import audit, tab_to
from tests.wire import eventually

SPEED = 6


async def press_on(page, target, key="Enter"):
    await tab_to(page, target)
    await page.keyboard.press(key)


async def reaches(page, index):
    """That decision or a later one, since a slow page may skip some."""

    async def newest():
        await asyncio.sleep(0.25)
        return int((await page.locator(".decision").first.get_attribute("id")).removeprefix("decision-"))

    async with asyncio.timeout(60):
        while await newest() < index:
            pass


async def launch_by_keyboard(page, url):
    await page.goto(url)
    await expect(page.get_by_text("Simulated market.")).to_be_visible()
    await press_on(page, page.get_by_role("button", name="Sign in"))
    await expect(page.get_by_role("button", name="Demo wallet")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Sign out")).to_be_focused()
    await press_on(page, page.get_by_role("link", name="Launch a coin"))
    await page.wait_for_url("**/launch")
    for label, text in (("Name", "Paper Kite"), ("Ticker", "kite")):
        await tab_to(page, page.get_by_label(label, exact=True))
        await page.keyboard.type(text)
    await press_on(page, page.get_by_label("No agent"), "ArrowDown")
    await expect(page.get_by_label("Seed for the pot")).to_be_visible()
    await press_on(page, page.get_by_role("button", name="Launch", exact=True))


async def test_a_new_user_launches_a_coin_and_watches_it_work(page, start_localnet, tmp_path, monkeypatch):
    monkeypatch.setattr(coin, "_DECISIONS_SHOWN", 2)
    chain = start_localnet("--speed", SPEED)
    desks = TradingSettings(hunt_min_score=0, hunt_interval=10, call_window_min=1, call_max_per_hour=3600)
    async with standing(chain, tmp_path, speed=SPEED, demo=True, desks=desks) as stand:
        async with page.expect_response(re.compile("/coin/")) as first_load:
            await launch_by_keyboard(page, stand.url)
        served = await (await first_load.value).text()
        assert "Hunting…" in served
        await page.wait_for_url("**/coin/*")
        await page.evaluate("window.sameLoad = true")

        calls, decisions = (len(re.findall(f'id="{kind}-[0-9]', served)) for kind in ("call", "decision"))
        await expect(page.locator(f"#call-{calls + 1}")).to_be_visible()
        await reaches(page, decisions + 1)
        spent = page.locator(".decision", has_text="spent ·").first
        decision = page.locator(f"#{await spent.get_attribute('id')}")
        await decision.locator("summary").press("Enter")
        for words in (
            "Probabilities, from rules.json",
            "The pot holds",
            f"--rpc {chain.url} --log {stand.url}",
        ):
            await expect(decision.get_by_text(words)).to_be_visible()

        # It stays open, and keeps the focus, until well after newer ones have pushed it off the list.
        index = int((await decision.get_attribute("id")).removeprefix("decision-"))
        await reaches(page, index + 4)
        await expect(decision.locator("summary")).to_be_focused()
        await expect(decision.get_by_text("The state it saw")).to_be_visible()
        await expect(page.locator(".chart circle.action").first).to_be_visible()
        assert await page.evaluate("window.sameLoad")

        await audit(page)

        async def a_call_has_finished():
            await asyncio.sleep(0.5)
            await stand.keeper.desks._learning.refresh(stand.keeper.clock.now())  # due only every ten minutes
            await page.goto(f"{stand.url}/insights")
            return await page.locator(".plot").count()

        await eventually(a_call_has_finished, 120)
        for path, sign in (("/", "#board tbody tr"), ("/insights", ".plot"), ("/launch", ".offer .options")):
            await page.goto(stand.url + path)
            await expect(page.locator(sign).first).to_be_visible()
            await audit(page)
        await page.goto("about:blank")
