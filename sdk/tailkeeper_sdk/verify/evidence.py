"""What the chain says about one companion: its accounts, and every `decide` and receipt in its history."""

from typing import NamedTuple

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Approval, Companion, Config
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses, config_address
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.companion.launch import OPEN
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.rpc import Account, NoHistory, Rpc, Transaction
from tailkeeper_sdk.sysvars import CLOCK, time_in
from tailkeeper_sdk.tail import Decide, Tail
from tailkeeper_sdk.verify.reading import read_transactions


class Accounts(Struct, frozen=True):
    slot: int
    time: int
    config: Config
    companion: Companion
    approval: Approval
    tail: Tail
    gets_the_fees: bool
    """Whether pump.fun names this companion as the coin's creator."""
    program: Deployment
    script: Deployment


class Decided(NamedTuple):
    slot: int
    signature: str
    key: str
    decide: Decide


class History(Struct):
    decides: list[Decided] = []
    receipts: list[tuple[int, Receipt]] = []
    """Each with its slot."""
    opened: bool = False
    unreadable: int = 0


def _data(account: Account | None, what: str) -> bytes:
    if not (account and account.data):
        raise BadData(f"this RPC does not have {what}")
    return account.data


async def read_accounts(rpc: Rpc, program: Pubkey, mint: Pubkey, min_slot: int) -> Accounts:
    coin = coin_addresses(program, mint)
    addresses = [CLOCK, config_address(program), coin.companion, coin.state, curve_address(mint)]
    slot, (clock, config, found, state, curve) = await rpc.accounts(addresses, min_slot=min_slot)
    companion = Companion.from_bytes(_data(found, "a companion for this coin under that program"))
    script = companion.script
    addresses = [
        approval_address(program, script),
        program_data_address(program),
        program_data_address(script),
    ]
    _, (approval, program_data, script_data) = await rpc.accounts(addresses, min_slot=slot)
    return Accounts(
        slot,
        time_in(clock),
        Config.from_bytes(_data(config, "the companion program's config")),
        companion,
        Approval.from_bytes(_data(approval, "the script's approval")),
        Tail.from_bytes(_data(state, "the script's state")),
        Curve.from_bytes(_data(curve, "the coin's curve")).creator == coin.creator,
        Deployment.from_bytes(_data(program_data, "the companion program's binary")),
        Deployment.from_bytes(_data(script_data, "the script's binary")),
    )


async def read_history(rpc: Rpc, program: Pubkey, accounts: Accounts) -> History:
    """Up to the slot of `accounts`, so that they tell whether it is whole."""
    companion, history, wanted = accounts.companion, History(), list[str]()
    state = coin_addresses(program, companion.mint).state
    try:
        async for row in rpc.signatures(state, min_slot=accounts.slot):
            if row.slot < (companion.opened_slot or 0):
                break
            if row.err is None and row.slot <= accounts.slot:
                wanted.append(row.signature)
    except NoHistory:
        history.unreadable += 1
    collect = _Collector(history, str(program), str(companion.script), str(state), companion.mint)
    history.unreadable += await read_transactions(rpc, wanted, collect.take)
    return history


class _Collector(NamedTuple):
    history: History
    program: str
    script: str
    state: str
    mint: Pubkey

    def take(self, transaction: Transaction) -> None:
        history, slot = self.history, transaction.slot
        for call in transaction.invocations(self.program, self.script):
            if call.program == self.script:
                if call.accounts[2:3] == [self.state] and (decide := Decide.decode(call.data)):
                    history.decides.append(Decided(slot, transaction.signature, call.accounts[0], decide))
            elif receipt := Receipt.decode(call.data):
                if receipt.mint == self.mint:
                    history.receipts.append((slot, receipt))
            elif call.data.startswith(OPEN) and self.state in call.accounts:
                history.opened = True
