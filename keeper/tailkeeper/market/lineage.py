"""The last day's launches: who launched them, and under which tickers."""

from collections import Counter, OrderedDict

DAY_S = 86_400
MAX_REMEMBERED = 100_000


class Lineage:
    def __init__(self) -> None:
        self._launches: OrderedDict[str, tuple[float, str | None, str | None]] = OrderedDict()
        self._creators: Counter[str] = Counter()
        self._tickers: Counter[str] = Counter()

    def __contains__(self, mint: str) -> bool:
        return mint in self._launches

    def add(
        self, at: float, mint: str, creator: str | None, ticker: str | None
    ) -> tuple[int | None, int | None]:
        """Returns how many earlier launches had this creator, and how many this ticker."""
        self._forget(at - DAY_S)
        self._launches[mint] = (at, creator, ticker)
        return _count(self._creators, creator), _count(self._tickers, ticker)

    def _forget(self, before: float) -> None:
        while self._launches:
            at, creator, ticker = next(iter(self._launches.values()))
            if at >= before and len(self._launches) < MAX_REMEMBERED:
                return
            self._launches.popitem(last=False)
            _discount(self._creators, creator)
            _discount(self._tickers, ticker)


def _count(counts: Counter[str], key: str | None) -> int | None:
    if key is None:
        return None
    counts[key] += 1
    return counts[key] - 1


def _discount(counts: Counter[str], key: str | None) -> None:
    if key is not None:
        counts[key] -= 1
        if not counts[key]:
            del counts[key]
