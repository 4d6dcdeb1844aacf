"""One websocket's frames: they leave in order, and a client that stops reading is dropped."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

_MOST_WAITING = 10_000


class Outbox:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._frames: asyncio.Queue[bytes] = asyncio.Queue(_MOST_WAITING)
        self._done = asyncio.Event()

    def send(self, frame: bytes) -> None:
        try:
            self._frames.put_nowait(frame)
        except asyncio.QueueFull:
            self._done.set()

    async def serve(self, on_frame: Callable[[bytes | str], None]) -> None:
        await self._socket.accept()
        tasks = [asyncio.create_task(job) for job in (self._read(on_frame), self._write(), self._done.wait())]
        try:
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finished.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _read(self, on_frame: Callable[[bytes | str], None]) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            on_frame(message.get("text") or message.get("bytes") or b"")

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect):
            while True:
                await self._socket.send_text((await self._frames.get()).decode())
