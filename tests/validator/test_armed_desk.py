from tests.trading.rig import running
from tests.validator.client import Patient


async def test_a_call_is_bought_stopped_out_and_withdrawn_and_the_ledger_equals_the_chain(
    validator, tmp_path
):
    whale = Patient(validator)
    async with running(whale, tmp_path) as rig:
        desk, mint = await rig.desk(), whale.coin()
        assert (await rig.call(desk, mint)).trade_id
        assert whale.tokens(desk.address, mint) > 0
        whale.move(mint, 0.6)
        await rig.until(desk, lambda view: not view.positions)
        assert not whale.tokens(desk.address, mint)
        before = whale.balance(desk.dev.pubkey())
        await rig.withdraw(desk, 10**8)
        await rig.balanced(desk)
    assert whale.balance(desk.dev.pubkey()) == before + 10**8
