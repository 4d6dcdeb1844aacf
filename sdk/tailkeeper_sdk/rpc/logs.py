"""`logsSubscribe` for a changing set of addresses, over one websocket."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from tailkeeper_sdk.rpc.replies import AtSlot, Logs
from tailkeeper_sdk.sockets import stay_connected

_RETRY_S = 5.0
_PAUSE_EACH_S = 2e-5


class _Params(msgspec.Struct):
    subscription: int
    result: AtSlot[Logs]


class Frame(msgspec.Struct):
    id: int | None = None
    result: int | bool | None = None
    params: _Params | None = None


decode_frame = msgspec.json.Decoder(Frame).decode


class LogStream:
    """Calls `on_logs(address, slot, logs)` for each confirmed, successful transaction that mentions one.

    `on_live(address, live)` marks where delivery starts and stops; the caller repairs what lies between.
    """

    def __init__(
        self,
        url: str,
        *,
        on_logs: Callable[[str, int, Logs], None],
        on_live: Callable[[str, bool], None],
        silence_s: float | None = None,
    ) -> None:
        self._url = url
        self._on_logs = on_logs
        self._on_live = on_live
        self._silence_s = silence_s
        self._wanted: set[str] = set()
        self._asked: dict[int, str] = {}
        self._live: dict[int, str] = {}
        self._ids = itertools.count(1)
        self._socket: ClientConnection | None = None
        self._changed = asyncio.Event()

    def follow(self, address: str) -> None:
        self._wanted.add(address)
        self._changed.set()

    def drop(self, address: str) -> None:
        self._wanted.discard(address)
        self._changed.set()

    def is_live(self, address: str) -> bool:
        return address in self._live.values()

    async def run(self) -> NoReturn:
        subscriber = asyncio.create_task(self._keep_subscribed())
        try:
            await stay_connected(
                self._url,
                name="the RPC's websocket",
                on_open=self._opened,
                on_frame=self._received,
                on_gap=self._closed,
                silence_s=self._silence_s,
            )
        finally:
            subscriber.cancel()

    async def _opened(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._changed.set()

    def _closed(self) -> None:
        lost, self._live, self._asked, self._socket = self._live, {}, {}, None
        for address in lost.values():
            self._on_live(address, False)

    def _received(self, raw: bytes) -> None:
        try:
            frame = decode_frame(raw)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return
        if frame.params:
            address, result = self._live.get(frame.params.subscription), frame.params.result
            if address and result.value.err is None:
                self._on_logs(address, result.context.slot, result.value)
        elif (address := self._asked.pop(frame.id or 0, None)) and frame.result is not None:
            self._live[frame.result] = address
            self._on_live(address, True)

    async def _keep_subscribed(self) -> None:
        while True:
            # Waking unasked gives a subscription that the node refused another try.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _RETRY_S)
            self._changed.clear()
            if self._socket:
                with suppress(ConnectionClosed):
                    await self._reconcile(self._socket)
            # A pass looks at every address, so thousands that are added one by one must share it.
            await asyncio.sleep(len(self._wanted) * _PAUSE_EACH_S)

    async def _reconcile(self, socket: ClientConnection) -> None:
        requests: list[tuple[int, str, list[object]]] = []
        for address in self._wanted.difference(self._live.values(), self._asked.values()):
            self._asked[id_ := next(self._ids)] = address
            requests.append((id_, "logsSubscribe", [{"mentions": [address]}, {"commitment": "confirmed"}]))
        for subscription in [key for key, address in self._live.items() if address not in self._wanted]:
            del self._live[subscription]
            requests.append((next(self._ids), "logsUnsubscribe", [subscription]))
        for id_, method, params in requests:
            request = {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}
            await socket.send(msgspec.json.encode(request), text=True)
