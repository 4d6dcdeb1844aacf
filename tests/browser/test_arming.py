from playwright.async_api import expect

from tailkeeper.trading.settings import TradingSettings
from tests.browser.visiting import Extension, audit, sign_in
from tests.trading.conftest import live, whale  # noqa: F401
from tests.trading.rig import LIVE, Desk


async def test_a_dev_deposits_arms_sees_every_kind_of_exit_and_withdraws(live, page, whale):  # noqa: F811
    dev, rig = await live.user(), live.rig
    mint = await dev.launch()
    desk, funds = Desk(mint, (await live.client.wallet(mint)).address), whale.balance(dev.address)
    await Extension(dev.key).install(page)
    await page.goto(f"{live.url}/coin/{mint}")
    panel = page.get_by_role("region", name="Agent wallet")
    await expect(panel).to_contain_text("A loss of 0.395 SOL")
    await expect(panel.get_by_role("button", name="Deposit")).to_be_hidden()

    async def press(name, answer):
        await panel.get_by_role("button", name=name, exact=True).click()
        await expect(panel.get_by_role("status")).to_contain_text(answer)

    async def buy():
        await rig.call(desk, coin := whale.coin())
        return coin

    async def sold(why):
        trade = await rig.trade(desk, why=why, status="landed")
        await expect(panel.locator(f"#trade-{trade.id}")).to_contain_text(why.replace("_", " "))

    await sign_in(page, "Test wallet")
    await press("Deposit", "Type an amount first")
    await panel.get_by_label("Amount in SOL").fill("1,5")
    await press("Deposit", "Deposited")
    await expect(panel).to_contain_text("1.48 SOL for trading")
    await press("Arm with local SOL", "Armed")

    falling, rising, graduating = await buy(), await buy(), await buy()
    await expect(panel.locator("#positions tbody tr")).to_have_count(3)
    live.keeper.trading.sell(mint, falling, 50)  # as the desk does for a model's SELL
    await sold("model")
    whale.move(falling, 0.7)
    await sold("stop")
    whale.move(rising, 1.6)
    await sold("take_profit")
    await audit(page)
    whale.move(rising, 0.65)
    await sold("trail")
    rig.settings = TradingSettings.load(**LIVE).model_copy(update={"call_window_min": 0.1})
    await buy()
    await sold("window")
    await press("Disarm", "Disarmed")
    whale.buy_out(graduating)
    whale.migrate(graduating)
    await sold("graduated")

    earned = (await rig.balanced(desk)).profit
    await press("Withdraw all", "Sent to your wallet")
    paid, view = await rig.trade(desk, kind="withdrawal"), await rig.balanced(desk)
    await expect(panel.get_by_role("button", name="Withdraw all")).to_be_disabled()
    assert (view.principal, view.balance, view.positions) == (0, earned, [])
    deposit_fee = whale.transaction((await rig.ledger(desk))[0].signature)["meta"]["fee"]
    assert whale.balance(dev.address) == funds - 1_500_000_000 - deposit_fee - paid.lamports - paid.fee
