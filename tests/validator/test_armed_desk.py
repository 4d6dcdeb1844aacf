from tailkeeper_sdk.rpc.sender import SIGNATURE_FEE
from tests.trading.rig import running
from tests.validator.client import Patient


async def test_calls_are_bought_sold_on_the_curve_and_in_the_pool_and_the_ledger_equals_the_chain(
    validator, tmp_path
):
    whale = Patient(validator)
    async with running(whale, tmp_path) as rig:
        desk, falling, graduating = await rig.desk(), whale.coin(), whale.coin()
        for mint in (falling, graduating):
            assert (await rig.call(desk, mint)).trade_id
            assert whale.tokens(desk.address, mint) > 0
        whale.move(falling, 0.6)
        whale.buy_out(graduating)
        whale.migrate(graduating)
        await rig.until(desk, lambda view: not view.positions)
        assert (await rig.trade(desk, mint=falling, kind="sell", status="landed")).result < 0
        assert (await rig.trade(desk, mint=graduating, why="graduated", status="landed")).result > 0
        assert not any(whale.tokens(desk.address, mint) for mint in (falling, graduating))
        before = whale.balance(desk.dev.pubkey())
        await rig.withdraw(desk, 10**8)
        await rig.balanced(desk)
    assert whale.balance(desk.dev.pubkey()) == before + 10**8 - SIGNATURE_FEE
