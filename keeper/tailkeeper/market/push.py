"""Push mode: every launch and trade, from pump.fun's logs on the RPC's websocket."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import NoReturn

from tailkeeper.market.market import Market
from tailkeeper.market.names import MAX_RAW
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump import events as pump
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.rpc.logs import LogStream
from tailkeeper_sdk.rpc.replies import Logs
from tailkeeper_sdk.tape import Event, Graduated, Launched, OtherQuote, Priced, Traded

SILENCE_S = 20.0  # mainnet has many trades every second
_SIGNATURES_KEPT = 20_000


def market_events(logged: Sequence[pump.Event], slot: int, at: float) -> Iterator[Event]:
    """What one transaction did to the market."""
    for event in logged:
        if isinstance(event, pump.CurveTrade):
            if not event.quoted_in_sol:
                yield OtherQuote(at, event.mint)
            elif event.virtual_sol and event.virtual_tokens:
                reserves = (event.virtual_sol, event.virtual_tokens, event.real_tokens)
                yield Traded(
                    at,
                    event.mint,
                    *reserves,
                    slot,
                    trader=event.user,
                    is_buy=event.is_buy,
                    lamports=event.sol,
                )
        elif isinstance(event, pump.Created):
            yield from _launch(event, logged, slot, at)
        elif isinstance(event, pump.Completed | pump.Migrated):
            yield Graduated(at, event.mint)


def _launch(coin: pump.Created, logged: Sequence[pump.Event], slot: int, at: float) -> Iterator[Event]:
    trades = [event for event in logged if isinstance(event, pump.CurveTrade) and event.mint == coin.mint]
    yield Launched(
        at,
        coin.mint,
        created_at=at,
        symbol=coin.symbol[:MAX_RAW],
        name=coin.name[:MAX_RAW],
        uri=coin.uri[:MAX_RAW],
        creator=coin.user,
        launch_buy=sum(trade.sol for trade in trades if trade.is_buy and trade.user == coin.user),
        mayhem=coin.mayhem,
        streamed=True,
    )
    if not coin.quoted_in_sol:
        yield OtherQuote(at, coin.mint)
    elif not trades and coin.virtual_sol and coin.virtual_tokens:
        yield Priced(at, coin.mint, coin.virtual_sol, coin.virtual_tokens, coin.real_tokens, slot)


class PushFeed:
    """While its stream is down the market polls, and when it is back the market reads every curve once."""

    def __init__(self, url: str, market: Market, clock: Clock, silence_s: float = SILENCE_S) -> None:
        self._market = market
        self._clock = clock
        self._seen: OrderedDict[str, None] = OrderedDict()
        self._stream = LogStream(url, on_logs=self._receive, on_live=self._live, silence_s=silence_s)
        self._stream.follow(str(PUMP_PROGRAM))

    async def run(self) -> NoReturn:
        await self._stream.run()

    def _live(self, _: str, live: bool) -> None:
        self._market.stream_opened() if live else self._market.stream_closed()

    def _receive(self, _: str, slot: int, logs: Logs) -> None:
        if logs.signature in self._seen:
            return
        self._seen[logs.signature] = None
        if len(self._seen) > _SIGNATURES_KEPT:
            self._seen.popitem(last=False)
        market, at = self._market, self._clock.now()
        try:
            logged = pump.events_from_logs(logs.logs)
        except BadData:
            market.dropped["malformed"] += 1
            return
        if pump.LOG_TRUNCATED in logs.logs:
            market.dropped["logs cut short"] += 1
        market.stream_heard(at)
        for event in market_events(logged, slot, at):
            market.apply(event)
