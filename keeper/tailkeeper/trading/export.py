"""A wallet's ledger as CSV."""

import csv
import io
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime

from msgspec import structs

from tailkeeper.store import trades
from tailkeeper.store.database import Database
from tailkeeper_sdk.replies.trading import Trade

_PAGE = 1_000


async def ledger_csv(database: Database, desk: str) -> AsyncIterator[str]:
    """Newest first, a page at a time."""
    yield _lines([Trade.__struct_fields__])
    cursor = None
    while True:
        page = await database.read(trades.latest, desk, cursor=cursor, limit=_PAGE)
        yield _lines(map(_cells, page.items))
        if page.next is None:
            return
        cursor = int(page.next)


def _cells(trade: Trade) -> Iterable[object]:
    cells = structs.asdict(trade)
    cells["at"] = datetime.fromtimestamp(trade.at, UTC).isoformat(timespec="seconds")
    # Others wrote these. A leading quote keeps a spreadsheet from taking them for formulas or numbers.
    for name in ("ticker", "error"):
        if cells[name] and not cells[name][0].isalpha():
            cells[name] = f"'{cells[name]}"
    return cells.values()


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
