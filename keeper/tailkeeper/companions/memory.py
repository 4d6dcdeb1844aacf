"""What the keeper has seen of one coin, and the facts that follow from it."""

import msgspec
from msgspec import Struct, field
from solders.pubkey import Pubkey

from tailkeeper.companions.context import Context
from tailkeeper.companions.facts import Situation, Trading
from tailkeeper.companions.follower import Progress
from tailkeeper.companions.holders import Census, Holding, next_turn, read_holdings
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.loops import report
from tailkeeper.store import companions
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.declarations.agent import Option
from tailkeeper_sdk.pump.addresses import curve_address, pool_address
from tailkeeper_sdk.replies.agents import Status, Use
from tailkeeper_sdk.rpc import RpcError

_RECOUNT_AFTER_FAILURE_S = 300


class Remembered(Struct):
    """Stored as JSON, so a field may be added but never renamed."""

    progress: Progress = field(default_factory=Progress)
    census: Census = field(default_factory=Census)
    last_holder: bytes = b""
    """Where the turn of holders has got to."""
    settled_at: int | None = None
    settled_receipts: int = 0
    """How many bills have been paid out."""


class Memory:
    def __init__(self, context: Context, mint: Pubkey, stored: str) -> None:
        self.kept = msgspec.json.decode(stored, type=Remembered)
        self._context = context
        self._mint = mint
        self._pot = coin_addresses(context.program, mint).pot
        self._count_from = 0
        self._turn: tuple[bytes, bytes] | None = None

    async def count_holders(self, now: int) -> None:
        """At most hourly. A provider that refuses leaves the fact unknown."""
        if self.kept.census.due(now) and now >= self._count_from:
            try:
                self.kept.census.add(now, len({holding.owner for holding in await self._holdings()}))
            except RpcError as error:
                self._count_from = now + _RECOUNT_AFTER_FAILURE_S
                report(f"{self._mint}: counting holders", error)

    async def holders_for_step(self, snapshot: Snapshot) -> list[Pubkey]:
        """Read afresh, since a closed account would fail the step. A retry gets the same turn."""
        terms = snapshot.approval.terms
        if not terms.holders_per_step:
            return []
        if self._turn is None or self._turn[0] != snapshot.tail.record_hash:
            self._turn = snapshot.tail.record_hash, self.kept.last_holder
        turn = next_turn(
            await self._holdings(), self._turn[1], terms.holder_min_balance, terms.holders_per_step
        )
        self.kept.last_holder = bytes(turn[-1]) if turn else b""
        return turn

    async def _holdings(self) -> list[Holding]:
        without = {curve_address(self._mint), pool_address(self._mint), self._pot}
        return await read_holdings(self._context.rpc, self._mint, without=without)

    def situation(self, snapshot: Snapshot, last_action: Option | None) -> Situation:
        now, companion, trading = snapshot.time, snapshot.companion, None
        if quote := snapshot.quote:
            hour, day = (self.kept.progress.history.window(span, now, quote.price) for span in (HOUR, DAY))
            trading = Trading(quote.price, quote.depth, snapshot.fees.graduated, hour, day)
        idle = max(now - (companion.last_spent_at or companion.launched_at), 0)
        headcount = self.kept.census.headcount(now, companion.launched_at)
        return Situation(trading, headcount, *snapshot.balance, last_action, idle, snapshot.spent.sol)

    async def save(self, snapshot: Snapshot, model: str | None) -> None:
        companion, caps = snapshot.companion, snapshot.approval.terms.caps
        sol, coin = (
            Use(*asset) for asset in zip(snapshot.balance, snapshot.spent, snapshot.allowance, strict=True)
        )
        status = Status(
            slot=snapshot.slot,
            time=snapshot.time,
            program=str(self._context.program),
            pot=str(self._pot),
            payee=str(companion.payee),
            pot_share_bps=companion.pot_bps,
            step_bps=caps.step_bps,
            day_bps=caps.day_bps,
            sol=sol,
            coin=coin,
            steps=companion.receipts,
            graduated=snapshot.fees.graduated,
            model=model,
            fees_to_pot=companion.fees_to_pot,
            fees_to_payee=companion.fees_to_payee,
            retirable_at=None if companion.retired else companion.retirable_at(snapshot.approval),
        )
        memory = msgspec.json.encode(self.kept).decode()
        await self._context.database.write(companions.remember, str(self._mint), memory, status)
