"""Plays a script and the guests' trades on the chain, in bursts that leave the RPC its turn."""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain as joined
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from solders.pubkey import Pubkey

from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.market.cues import Cue, Launch
from tailkeeper_sdk.localnet.market.guests import Guests
from tailkeeper_sdk.localnet.market.simulated import simulated
from tailkeeper_sdk.localnet.market.taped import taped
from tailkeeper_sdk.localnet.market.traders import Traders, local_mint
from tailkeeper_sdk.localnet.records import Landed
from tailkeeper_sdk.pump.events import Completed, Created
from tailkeeper_sdk.tape import open_tape

_BURST_S = 0.015
_REST_S = 0.05
_REST_WHEN_BEHIND_S = 0.004
_NOT_STARTED = -1e-3


class _Script(NamedTuple):
    name: str  # of the note that keeps its position
    position: float
    cues: Iterator[Cue]


async def play(chain: Chain, seed: int, tape: Path | None) -> None:
    market = _Market(chain, seed)
    loading: Future[_Script] = Future()
    positions = chain.store.notes("position *", float)
    # A daemon, unlike an executor's thread, does not keep a stopping process waiting for a long tape.
    threading.Thread(target=_load, args=(loading, positions, seed, tape), daemon=True).start()
    while True:
        if not market.script and loading.done():
            market.begin(loading.result())
        await asyncio.sleep(_REST_S if market.burst() else _REST_WHEN_BEHIND_S)


def _load(loading: Future[_Script], positions: dict[str, float], seed: int, path: Path | None) -> None:
    try:
        tape = open_tape(path) if path else None
        name = f"position in tape {tape.start}" if tape else f"position in seed {seed}"
        position = positions.get(name, _NOT_STARTED)
        cues = taped(tape, position) if tape else simulated(seed, position)
        first = list(islice(cues, 1))  # winding forward takes a while, so it happens here
        loading.set_result(_Script(name, position, joined(first, cues)))
    except Exception as error:
        loading.set_exception(error)


class _Market:
    def __init__(self, chain: Chain, seed: int) -> None:
        self._chain = chain
        self._traders = Traders(chain, seed)
        self._guests = Guests(chain, self._traders, seed)
        self._completed: list[Pubkey] = []
        self._is_trading = False
        self._origin = 0.0
        self._next: Cue | None = None
        self.script: _Script | None = None
        chain.on_landed.append(self._watch)

    def begin(self, script: _Script) -> None:
        self.script, self._next = script, next(script.cues, None)
        self._origin = self._chain.clock.now() - script.position

    def _watch(self, landed: Landed) -> None:
        for event in () if self._is_trading else landed.events():
            if isinstance(event, Created):
                self._guests.welcome(event.mint)
            elif isinstance(event, Completed):
                self._completed.append(Pubkey.from_string(event.mint))

    def burst(self) -> bool:
        """True if it left nothing that is due."""
        now, deadline = self._chain.clock.now(), time.monotonic() + _BURST_S
        self._is_trading = True
        worked = behind = self._take_turns(now)
        while behind and time.monotonic() < deadline:
            behind = self._take_turns(now)
        self._is_trading = False
        if worked:
            self._chain.seal()
        return not behind

    def _take_turns(self, now: float) -> bool:
        """One turn each, so that none starves when the market is behind."""
        return self._migrate_one() | self._guests.trade_one(now) | self._play_one(now)

    def _migrate_one(self) -> bool:
        if not self._completed:
            return False
        self._traders.migrate_if_complete(self._completed.pop())
        return True

    def _play_one(self, now: float) -> bool:
        """Plays one moment whole, since the saved position is a time."""
        if not self.script or not self._next or self._origin + self._next.at > now:
            return False
        moment = self._next.at
        while (cue := self._next) and cue.at == moment:
            if isinstance(cue, Launch):
                self._traders.launch(cue)
            else:
                self._traders.move_to(local_mint(cue.coin), cue.cap)
            self._next = next(self.script.cues, None)
        self._chain.store.note(self.script.name, moment)
        return True
