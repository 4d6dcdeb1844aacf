"""Launches and migrations in PumpPortal's format."""

from collections.abc import Iterator

import msgspec
from solders.pubkey import Pubkey
from solders.signature import Signature
from starlette.websockets import WebSocket

from tailkeeper_sdk.localnet.chain import Chain, Slot
from tailkeeper_sdk.localnet.outbox import Outbox
from tailkeeper_sdk.localnet.records import Landed
from tailkeeper_sdk.localnet.rpc.protocol import Json, encode
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.pump.events import Created, CurveTrade, Migrated
from tailkeeper_sdk.pump.maths import TOKEN_UNIT
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

_STREAMS = {
    "subscribeNewToken": ("create", "Successfully subscribed to token creation events."),
    "subscribeMigration": ("migrate", "Subscribed to 'migration' events."),
}


class _Request(msgspec.Struct):
    method: str


class Feed:
    def __init__(self, chain: Chain) -> None:
        self._clients: dict[Outbox, set[str]] = {}
        chain.on_confirmed.append(self._publish)

    async def serve(self, socket: WebSocket) -> None:
        outbox = Outbox(socket)
        wanted = self._clients[outbox] = set()
        try:
            await outbox.serve(lambda frame: outbox.send(encode(_answer(frame, wanted))))
        finally:
            del self._clients[outbox]

    def _publish(self, slot: Slot) -> None:
        for landed in slot.landed if self._clients else ():
            for frame in _frames(landed):
                for outbox, wanted in self._clients.items():
                    if frame["txType"] in wanted:
                        outbox.send(encode({"signature": Signature(landed.signature), **frame}))


def _answer(frame: bytes | str, wanted: set[str]) -> Json:
    try:
        stream, message = _STREAMS[msgspec.json.decode(frame, type=_Request).method]
    except (msgspec.DecodeError, KeyError, UnicodeError, RecursionError):
        return {"errors": f"This feed takes only {' and '.join(_STREAMS)}."}
    wanted.add(stream)
    return {"message": message}


def _frames(landed: Landed) -> Iterator[Json]:
    events = landed.events()
    for event in events:
        if isinstance(event, Created):
            buys = (buy for buy in events if isinstance(buy, CurveTrade) and buy.mint == event.mint)
            yield _launch(event, next(buys, None))
        elif isinstance(event, Migrated):
            yield {"mint": event.mint, "txType": "migrate", "pool": "pump-amm"}


def _launch(created: Created, buy: CurveTrade | None) -> Json:
    latest = buy or created
    return {
        "mint": created.mint,
        "traderPublicKey": created.user,
        "txType": "create",
        "initialBuy": buy.tokens / TOKEN_UNIT if buy else 0,
        "solAmount": buy.sol / LAMPORTS_PER_SOL if buy else 0,
        "bondingCurveKey": curve_address(Pubkey.from_string(created.mint)),
        "vTokensInBondingCurve": latest.virtual_tokens / TOKEN_UNIT,
        "vSolInBondingCurve": latest.virtual_sol / LAMPORTS_PER_SOL,
        "marketCapSol": latest.virtual_sol * created.supply / latest.virtual_tokens / LAMPORTS_PER_SOL,
        "name": created.name,
        "symbol": created.symbol,
        "uri": created.uri,
        "is_mayhem_mode": created.mayhem,
        "pool": "pump",
    }
