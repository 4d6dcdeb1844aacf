"""What must be true whatever went wrong. The chain's own history is the witness, never the keeper."""

import asyncio
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction

from tailkeeper.operations.archive import Archive
from tailkeeper.operations.folder import Folder
from tailkeeper.store import books, decisions, desk_reads, sends, trades
from tailkeeper.store.database import Database
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.decisions.record import Decision, Rest, Sleep
from tailkeeper_sdk.localnet.records import Outcome
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tail import Decide
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount, ata
from tailkeeper_sdk.verify import verify
from tests.simulation.node import HonestNode, kind_of
from tests.simulation.world import AT, CAPS, COIN, DEV, FEE_PAYER, MINT, PROGRAM, WALLET

DAY_S = 86_400
_ANSWER_S = 300
_ALL = 10**6
_LIMITS = ("positions", "day_limit", "loss_limit", "failing", "price_moved")


class Seen(NamedTuple):
    """A transaction that landed."""

    signature: str
    time: int
    kind: str
    keys: list[Pubkey]
    data: list[bytes]
    outcome: Outcome

    def lamports(self, address):
        at = self.keys.index(address)
        return self.outcome.before.lamports[at], self.outcome.after.lamports[at]

    def gain(self, address):
        before, after = self.lamports(address)
        return after - before

    @property
    def receipts(self):
        calls = [] if self.outcome.err else [call for group in self.outcome.inner for call in group]
        return [
            r for call in calls if self.keys[call.program] == PROGRAM and (r := Receipt.decode(call.data))
        ]


def _history(world, address):
    found = []
    for signature, block, _ in reversed(list(world.store.mentioning(address, None, None))):
        outcome = world.store.outcome(signature)
        sent = VersionedTransaction.from_bytes(outcome.wire)
        keys, data = sent.message.account_keys, [call.data for call in sent.message.instructions]
        found.append(Seen(str(Signature(signature)), block.time, kind_of(sent), keys, data, outcome))
    return found


async def check_recovery(run):
    """The faults are long over: a trade must be answered, and all that is in flight must come to rest."""
    run.close_market()
    run.whale.trade_own_coin(1.05)
    traded_at = run.world.tip.time
    for _ in range(_ANSWER_S // 5):
        await asyncio.sleep(5)
        keepers = [host.keeper for host in run.hosts if host.keeper]
        if not (left := await _unfinished(run, keepers, traded_at) if keepers else "no keeper is running"):
            return
    run.broke("it recovers", left)


async def _unfinished(run, keepers, traded_at):
    read = keepers[0].database.read
    last, wallet = await read(decisions.latest, COIN), await read(trades.wallet, COIN)
    record, now = last and last.record, run.world.clock.now()
    capped = isinstance(record, Sleep) and record.reason is Rest.CAPPED
    # A keeper's clock that was set back runs at half speed for a while.
    longest = (2 if run.weather.struck["skewed clock"] else 1) * run.setup.desks.call_window_min * 60 + 300
    checks = {
        "a trade got no decision": capped or (isinstance(record, Decision) and record.time >= traded_at),
        "an action is unfinished": not await read(decisions.latest, COIN, "sending", "standing"),
        "a transaction is unsettled": not (wallet.pending or await read(sends.unsettled, COIN)),
        "the wallet's balance is unexplained": wallet.balance == run.world.balance(WALLET),
        "a half-open socket is still in use": not any(pipe.silent for pipe in run.sockets.open),
        "a position is overdue": all(
            now < run.world.store.block(held.slot).time + longest for held in wallet.positions.values()
        ),
    } | {
        f"the loop {loop.name!r} is stalled": loop.ok or loop.name == "market feed"  # the market is closed
        for keeper in keepers
        for loop in keeper.loops.health()
    }
    return next((fault for fault, fine in checks.items() if not fine), None)


async def check_history(run):
    steps, own = _history(run.world, AT.state), _history(run.world, WALLET.pubkey())
    paid = [seen for seen in _history(run.world, FEE_PAYER.pubkey()) if seen.keys[0] == FEE_PAYER.pubkey()]
    sent = paid + [seen for seen in own if seen.keys[0] == WALLET.pubkey()]
    run.done = Counter("failed" if seen.outcome.err else seen.kind for seen in sent)
    with Database.open(Folder(run.folder).database) as database:
        archive = Archive(database, Folder(run.folder).archive)
        (log := run.folder / "decisions.jsonl").write_bytes(await archive.lines(COIN, 0, _ALL))
        entries = (await archive.newest(COIN, limit=_ALL)).items[::-1]
        ledger = (await database.read(trades.latest, COIN, limit=_ALL)).items
        calls = (await database.read(desk_reads.latest_calls, COIN, limit=_ALL)).items
        wallet, totals = await database.read(trades.wallet, COIN), await database.read(books.totals)
    report = await verify(Rpc(HonestNode(run.world)), MINT.pubkey(), str(log), facts=True)
    breaches = {
        "a decision is spent at most once": _spent_twice(steps),
        "seq only rises under one key": _seq_falls(steps, entries),
        "the caps hold": _over_the_caps(steps),
        "the log verifies": [*report.mismatches, *report.not_checked],
        "the log says what was spent": _misreported(steps, entries),
        "the operator's books equal the chain": _misbooked(steps, paid, totals),
        "no trade is sent twice": _doubled(own, calls),
        "only a launch in SOL is called": {call.launch.mint for call in calls} & {*run.whale.never_to_call},
        "the desk's limits hold": _over_the_limits(own, run.setup.desks.limits),
        "nothing fails in fair weather": _failed_in_fair_weather(run, entries, calls),
        "the ledger equals the chain": _unequal(run.world, own, ledger, wallet),
    }
    for invariant, found in breaches.items():
        for breach in found:
            run.broke(invariant, str(breach))


def _repeats(items):
    return [item for item, count in Counter(items).items() if count > 1]


def _spent_twice(steps):
    spent = [(str(receipt.agent), receipt.seq) for seen in steps for receipt in seen.receipts]
    return [f"decision {seq} of {key}" for key, seq in _repeats(spent)]


def _seq_falls(steps, entries):
    decides = [seen for seen in steps if seen.kind == "decide" and not seen.outcome.err]
    landed = [(seen.keys[1], Decide.decode(seen.data[-1]).seq) for seen in decides]
    logged = [(each.record.key, each.record.action.seq) for each in entries if each.status]
    for place, sequence in (("on chain", landed), ("in the log", logged)):
        for (key, seq), (next_key, next_seq) in pairwise(sequence):
            if key == next_key and next_seq <= seq:
                yield f"{next_seq} follows {seq} {place}"


def _over_the_caps(steps):
    """From the pot's balances, over any 24 hours."""
    falls = []
    for seen in steps:
        if AT.pot in seen.keys and (fall := -seen.gain(AT.pot)) > 0:
            falls = [(at, each) for at, each in falls if at > seen.time - DAY_S]
            balance, spent = seen.lamports(AT.pot)[0], sum(each for _, each in falls)
            falls.append((seen.time, fall))
            if not seen.receipts:
                yield f"the pot fell by {fall} with no decision"
            if fall * BPS > CAPS["stepBps"] * balance or (spent + fall) * BPS > CAPS["dayBps"] * (
                balance + spent
            ):
                yield f"the pot fell by {fall} of {balance}, after {spent} that day"


def _misreported(steps, entries):
    spent = {receipt.record_hash.hex() for seen in steps for receipt in seen.receipts}
    for entry in entries:
        if (entry.status == "spent") != (entry.hash in spent):
            yield f"record {entry.record.index} is {entry.status}, and the chain disagrees"


def _misbooked(steps, paid, totals):
    if (costs := -sum(seen.gain(FEE_PAYER.pubkey()) for seen in paid)) != totals.transactions:
        yield f"fees and rents of {costs} are booked as {totals.transactions}"
    if (bills := sum(r.bill for seen in steps for r in seen.receipts)) != totals.income + totals.builders:
        yield f"bills of {bills} are booked as {totals.income + totals.builders}"


def _landed(own, kind):
    return [s for s in own if s.kind == kind and s.keys[0] == WALLET.pubkey() and not s.outcome.err]


def _doubled(own, calls):
    for mint, called in Counter(call.launch.mint for call in calls).items():
        if (bought := sum(Pubkey.from_string(mint) in seen.keys for seen in _landed(own, "buy"))) > called:
            yield f"{bought} buys of {mint} for {called} calls"
    for amount in _repeats(seen.gain(DEV.pubkey()) for seen in _landed(own, "transfer")):
        yield f"the withdrawal of {amount} was paid again"


def _over_the_limits(own, limits):
    buys = [(seen.time, int.from_bytes(seen.data[-1][8:16], "little")) for seen in _landed(own, "buy")]
    for now, lamports in buys:
        # A buy is dated when the keeper learns of it, which is never before it landed.
        day = sum(each for at, each in buys if now - DAY_S < at <= now)
        if lamports > limits.buy or day > limits.day:
            yield f"a buy of {lamports} makes {day} in a day"


def _failed_in_fair_weather(run, entries, calls):
    for entry in entries:
        if entry.record.time > run.fair_from and entry.status in ("expired", "lost"):
            yield f"record {entry.record.index} is {entry.status}"
    for call in calls:
        if call.launch.mint in run.whale.fair_launches and call.unbought not in (None, *_LIMITS):
            yield f"call {call.id} was not bought: {call.unbought}"


def _unequal(world, own, ledger, wallet):
    moved = {seen.signature: gain for seen in own if (gain := seen.gain(WALLET.pubkey()))}
    lines = [(line.signature, line.lamports) for line in ledger if line.lamports]
    for signature, lamports in sorted(set(moved.items()) ^ set(lines), key=str):
        place = "ledger" if (signature, lamports) in lines else "chain"
        yield f"only the {place} has {lamports} in {signature}"
    yield from (f"{signature} is booked twice" for signature, _ in _repeats(lines))
    if wallet.balance != world.balance(WALLET):
        yield f"the books hold {wallet.balance}, and the chain {world.balance(WALLET)}"
    for mint in sorted({line.mint for line in ledger if line.mint}):
        account = world.account(ata(WALLET.pubkey(), Pubkey.from_string(mint), TOKEN_2022_PROGRAM))
        held = TokenAccount.from_bytes(account.data).amount if account else 0
        if held != (wallet.positions[mint].tokens if mint in wallet.positions else 0):
            yield f"the position in {mint} is not the {held} tokens that the chain holds"
