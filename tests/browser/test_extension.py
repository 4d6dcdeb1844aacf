from playwright.async_api import expect
from solders.keypair import Keypair

from tailkeeper.launching.pinning import PinningSettings
from tests.api.stand import PNG, Kubo, standing
from tests.browser.visiting import Extension, audit, sign_in
from tests.wire import serving


async def visit(page, stand, path):
    await (extension := Extension(Keypair())).install(page)
    await stand.fund(extension.key.pubkey())
    await page.goto(stand.url + path)
    return extension


async def test_a_declined_launch_is_closed_or_finished_later(start_stand, page):
    async with serving(kubo := Kubo()) as url:
        stand = await start_stand(pinning=PinningSettings(ipfs_api_url=url))
        extension = await visit(page, stand, "/launch")
        await expect(page.get_by_text("The market is live.")).to_be_visible()
        await page.get_by_label("Name", exact=True).fill("Paper Kite")
        await page.get_by_label("Ticker").fill("$kite")
        await page.locator("[name=image]").set_input_files(
            {"name": "k.png", "mimeType": "image/png", "buffer": PNG}
        )
        await page.get_by_label("starter").check()
        await page.get_by_label("The pot's share").fill("12.5%")
        await page.get_by_label("My wallet").check()
        launch, unfinished = (
            page.get_by_role("button", name="Launch", exact=True),
            page.locator("#unfinished"),
        )

        await page.get_by_label("First buy").fill("1,000")
        await launch.click()
        await expect(page.get_by_text("The first buy must be a number")).to_be_visible()
        await page.get_by_label("First buy").fill("0,25")
        extension.declines = {3, 7}  # signing in is the first
        await launch.click()
        await page.get_by_role("button", name="Test wallet").click()
        await expect(unfinished).to_contain_text("Still to do: create the coin, open the pot")
        await unfinished.get_by_role("button", name="Close").click()
        await expect(unfinished).to_be_hidden()

        await launch.click()
        await expect(page.get_by_text("User rejected the request. See")).to_be_visible()
    await page.reload()
    [pending] = await stand.site.launching.unfinished(str(extension.key.pubkey()))
    await expect(unfinished).to_contain_text("Still to do: open the pot")
    await expect(unfinished.get_by_role("button", name="Close")).to_be_hidden()
    await unfinished.get_by_role("button", name="Finish").click()
    await page.wait_for_url(f"**/coin/{pending.plan.mint}")
    plan = pending.plan
    assert (plan.first_buy, plan.pot_bps, plan.payee) == (250_000_000, 1250, plan.launcher)
    assert PNG in kubo.pinned.values()
    assert kubo.metadata(plan.uri)["symbol"] == "KITE"
    await page.goto("about:blank")


async def test_the_dev_finds_their_coin_and_alone_changes_its_brief(stand, page):
    others = await (await stand.user()).launch()
    extension = await visit(page, stand, f"/coin/{others}")
    await sign_in(page, "Test wallet")
    await expect(page.locator("#brief-form")).to_be_hidden()

    await (await stand.user(extension.key)).launch(ticker="MINE")
    await page.get_by_role("link", name="Coins").click()
    await expect(page.locator("#found tbody tr")).to_have_count(2)
    await audit(page)
    await page.get_by_role("link", name="Show only yours").click()
    await expect(page.locator("#found tbody tr")).to_have_count(1)
    await page.get_by_role("link", name="$MINE").click()
    await page.get_by_label("Archetype").select_option("watchdog")
    await page.get_by_label("Directive").fill("Trust nobody.")
    await page.get_by_role("button", name="Save the brief").click()
    await expect(page.locator("#brief-now")).to_contain_text("Trust nobody.")
    await expect(page.locator("#radar")).to_contain_text("The bar is 72")
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.locator("#brief-form")).to_be_hidden()
    await page.goto("about:blank")


async def test_a_page_says_when_the_keeper_is_away_and_catches_up(site_chain, tmp_path, page):
    async with standing(site_chain, tmp_path) as first:
        await page.goto(first.url)
        await page.get_by_role("button", name="Sign in").click()
        await expect(page.get_by_text("This browser has no Solana wallet")).to_be_visible()
        await page.keyboard.press("Escape")
        await expect(page.get_by_text("Connected")).to_be_visible()
    await expect(page.get_by_text("Reconnecting…")).to_be_visible()
    async with standing(site_chain, tmp_path, port=first.client.url.port) as second:
        await (await second.user()).launch()
        await expect(page.locator("#wire")).to_contain_text("$KITE Hunting…")
        await page.goto(f"{second.url}/coin/nothing")
        await expect(page.get_by_text("This keeper has no coin with that mint.")).to_be_visible()
    page.faults[:] = [fault for fault in page.faults if not fault.startswith("Failed to load resource")]
