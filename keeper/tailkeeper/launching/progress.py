"""How far a launch has got, by what the chain holds."""

from collections.abc import Sequence
from typing import NamedTuple

from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Companion
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.replies.launches import Plan, Step
from tailkeeper_sdk.rpc import Rpc


class Landed(NamedTuple):
    coin: bool
    companion: Companion | None

    @property
    def anything(self) -> bool:
        return self.coin or self.companion is not None

    def left(self, plan: Plan) -> list[Step]:
        wanted: dict[Step, bool] = {
            "launch": bool(plan.script) and self.companion is None,
            "create": not self.coin,
            "open": bool(plan.script) and (self.companion is None or self.companion.opened_slot is None),
        }
        return [step for step, needed in wanted.items() if needed]


async def read_landed(rpc: Rpc, plans: Sequence[Plan], min_slot: int | None = None) -> list[Landed]:
    addresses = []
    for plan in plans:
        mint = Pubkey.from_string(plan.mint)
        addresses += [mint, coin_addresses(Pubkey.from_string(plan.program), mint).companion]
    # An address that a stranger has only funded has no data.
    data = [
        each.data if each else b"" for each in (await rpc.accounts(addresses, min_slot=min_slot)).accounts
    ]
    return [
        Landed(bool(mint), Companion.from_bytes(companion) if companion else None)
        for mint, companion in zip(data[::2], data[1::2], strict=True)
    ]
