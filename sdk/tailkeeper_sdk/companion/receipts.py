"""What each spent decision leaves in the chain's history."""

from typing import Self

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import EVENT_CALL, Record
from tailkeeper_sdk.companion.caps import Amounts

_RECEIPT = Record("event:Receipt", "Q32s32sIBB32sQq4Q", version=1)


class Receipt(Struct, frozen=True, gc=False):
    number: int  # from 1 for each coin, with no gaps
    mint: Pubkey
    agent: Pubkey
    seq: int
    option: int
    size: int
    record_hash: bytes
    bill: int  # the lamports that were paid
    time: int  # Unix seconds, by the chain's clock
    before: Amounts
    after: Amounts

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """From the data of a call of the companion program; None for its other instructions.

        Only the program itself can make such a call succeed, so one in a successful transaction is genuine.
        """
        if not data.startswith(EVENT_CALL + _RECEIPT.tag):
            return None
        number, mint, agent, seq, option, size, digest, bill, time, *pot = _RECEIPT.unpack(data[8:])
        before, after = Amounts(*pot[:2]), Amounts(*pot[2:])
        return cls(number, Pubkey(mint), Pubkey(agent), seq, option, size, digest, bill, time, before, after)

    @property
    def fall(self) -> Amounts:
        """What the step counted against the caps. The bill counts even when a sale's proceeds hide it."""
        sol, coin = self.before.above(self.after)
        return Amounts(max(sol, self.bill), coin)
