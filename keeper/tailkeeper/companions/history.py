"""A coin's last day of trading, in a size that does not grow with its trades."""

from typing import NamedTuple

from msgspec import Struct

from tailkeeper_sdk.decisions.measures import WIDTH, window_start


class Candle(Struct, array_like=True, gc=False):
    start: int
    open: int
    """The price before its first trade."""
    high: int
    bought: int = 0
    sold: int = 0


class Window(NamedTuple):
    open: int
    high: int
    bought: int
    sold: int
    gap: bool


class History(Struct):
    price: int | None = None
    candles: dict[int, list[Candle]] = {}
    """By the length of the window that they serve."""
    gap_until: int | None = None
    """Trades before this time may be missing."""

    def add(self, time: int, price: int, lamports: int, *, is_buy: bool) -> None:
        for span, width in WIDTH.items():
            candles = self.candles.setdefault(span, [])
            if not candles or time >= candles[-1].start + width:
                before = self.price or price
                candles[:] = [*self._inside(span, time), Candle(time - time % width, before, before)]
            latest = candles[-1]
            latest.high = max(latest.high, price)
            latest.bought += lamports if is_buy else 0
            latest.sold += 0 if is_buy else lamports
        self.price = price

    def window(self, span: int, now: int, price: int) -> Window:
        """The last `HOUR` or `DAY`, which ends at `price`."""
        candles = self._inside(span, now)
        return Window(
            candles[0].open if candles else self.price or price,
            max(price, self.price or price, *(candle.high for candle in candles)),
            sum(candle.bought for candle in candles),
            sum(candle.sold for candle in candles),
            self.gap_until is not None and self.gap_until + WIDTH[span] > now - span,
        )

    def _inside(self, span: int, now: int) -> list[Candle]:
        start = window_start(span, now)
        return [candle for candle in self.candles.get(span, ()) if candle.start >= start]
