"""What changes a wallet. Its books, its ledger, its call, its log and their events share one transaction.

Each function is given the wallet as it is stored at that moment, and returns it changed.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, insert, select, update

from tailkeeper.alerts import Alert
from tailkeeper.store import desk_reads, desk_writes, events
from tailkeeper.store import trades as reads
from tailkeeper.store.desks import calls, desks, encode
from tailkeeper.store.trades import trades, wallets
from tailkeeper.trading import ledger, wording
from tailkeeper.trading.ledger import Booked, Fill
from tailkeeper.trading.limits import Limits
from tailkeeper.trading.reasons import Reason, Refused
from tailkeeper.trading.wallet import Order, Wallet
from tailkeeper_sdk.replies.coins import Mode
from tailkeeper_sdk.replies.desks import Line, LineKind
from tailkeeper_sdk.replies.trading import Trade

Change = Callable[[Connection, Wallet], Wallet]

_SAVE_WALLET = update(wallets).where(wallets.c.desk == bindparam("mint"))
_ADD_TRADE = insert(trades).returning(trades.c.id)
_SAVE_TRADE = update(trades).where(trades.c.id == bindparam("trade"))
_SAVE_CALL = update(calls).where(calls.c.id == bindparam("call"))
_TRACK = select(calls.c.track).where(calls.c.id == bindparam("call"))


def add_wallet(connection: Connection, wallet: Wallet) -> None:
    connection.execute(insert(wallets), {"desk": wallet.desk, "state": encode(wallet)})


def change(
    connection: Connection, desk: str, step: Change, limits: Limits, now: float
) -> tuple[Wallet, list[tuple[Alert, str]]]:
    """Also gives the alerts that the change raised."""
    before = reads.wallet(connection, desk)
    after = step(connection, before)
    connection.execute(_SAVE_WALLET, {"mint": desk, "state": encode(after)})
    alerts = wording.alerts(before, after, limits, now)
    for _, text in alerts:
        say(connection, desk, "alert", text, now)
    return after, alerts


def set_mode(connection: Connection, wallet: Wallet, mode: Mode, now: float) -> Wallet:
    if (wallet.armed_at is not None) == (mode == "live"):
        return wallet
    if not connection.execute(update(desks).where(desks.c.mint == wallet.desk).values(mode=mode)).rowcount:
        raise Refused(Reason.NO_DESK)
    text = "Armed: each call is now bought" if mode == "live" else "Disarmed: open positions keep their exits"
    say(connection, wallet.desk, "trade", text, now)
    return replace(wallet, armed_at=now if mode == "live" else None)


def begin(connection: Connection, wallet: Wallet, order: Order, key: str | None = None) -> Wallet:
    trade = order.trade
    if (wallet.is_selling(trade.mint or "")) if trade.kind == "sell" else wallet.busy:
        raise Refused(Reason.BUSY)
    trade = replace(trade, signature=order.signed.signature)
    trade = _add(connection, trade, key, order.amount if trade.kind == "buy" else 0)
    if trade.call_id:
        connection.execute(_SAVE_CALL, {"call": trade.call_id, "trade_id": trade.id})
    return ledger.begin(wallet, replace(order, trade=trade))


def settle(
    connection: Connection, wallet: Wallet, signature: str, fill: Fill | None, limits: Limits, now: float
) -> Wallet:
    if signature not in wallet.pending:
        return wallet
    wallet, trade = ledger.settle(wallet, signature, fill, limits, now)
    row: dict[str, object] = {"trade": trade.id, "detail": encode(trade)}
    if trade.status != "landed":
        row["stake"] = 0
    elif trade.kind in ("buy", "sell"):
        row["traded_at"] = trade.at
    connection.execute(_SAVE_TRADE, row)
    events.publish(connection, "trade", trade.desk, now, trade)
    if trade.call_id:
        _mark_call(connection, trade.call_id, None if trade.status == "landed" else trade.status, now)
    if text := wording.traded(trade):
        say(connection, trade.desk, "trade", text, now)
    return wallet


def decline(connection: Connection, desk: str, call: int, ticker: str, why: Reason, now: float) -> None:
    """The call stands, marked with the reason."""
    _mark_call(connection, call, why.code, now)
    say(connection, desk, "limit", wording.not_traded("buy", ticker, why), now)


def book(
    connection: Connection, wallet: Wallet, steps: Sequence[Callable[[Wallet], Booked | None]]
) -> Wallet:
    for step in steps:
        if booked := step(wallet):
            wallet = booked.wallet
            _add(connection, booked.trade, None, 0)
    return wallet


def say(connection: Connection, desk: str, kind: LineKind, text: str, now: float) -> None:
    desk_writes.say(connection, [Line(desk, now, kind, text)])


def _add(connection: Connection, trade: Trade, key: str | None, stake: int) -> Trade:
    row = {"desk": trade.desk, "signature": trade.signature, "key": key, "mint": trade.mint, "stake": stake}
    trade = replace(trade, id=connection.execute(_ADD_TRADE, {**row, "detail": encode(trade)}).scalar_one())
    events.publish(connection, "trade", trade.desk, trade.at, trade)
    return trade


def _mark_call(connection: Connection, id_: int, unbought: str | None, now: float) -> None:
    connection.execute(_SAVE_CALL, {"call": id_, "unbought": unbought})
    for call in desk_reads.calls_on(connection, connection.execute(_TRACK, {"call": id_}).scalar_one()):
        if call.id == id_:
            events.publish(connection, "call", call.desk, now, call)
