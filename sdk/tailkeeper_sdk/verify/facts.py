"""`price`, `depth`, `pot` and `last`, worked out again from the chain's history."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import itemgetter

from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Companion
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.caps import Spending
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.decisions.measures import DAY, HOUR, change_bps
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.verify.evidence import Accounts, History
from tailkeeper_sdk.verify.ledger import Ledger, Unit, read_ledger
from tailkeeper_sdk.verify.log import Claim
from tailkeeper_sdk.verify.prices import Prices, Quote, venues_of
from tailkeeper_sdk.verify.reading import for_each
from tailkeeper_sdk.verify.report import Report

RECOMPUTED: tuple[FactName, ...] = ("price", "depth", "pot", "last")
_Numbers = dict[str, int | None]
"""None for one that the history cannot settle."""


async def check_facts(
    rpc: Rpc, report: Report, claims: Sequence[Claim], program: Pubkey, accounts: Accounts, history: History
) -> None:
    """`history` must be whole."""
    claims = [claim for claim in claims if claim.slot <= accounts.slot]
    named = {name for claim in claims for name in claim.facts}
    mint, units = accounts.companion.mint, dict[Pubkey, Unit]()
    coin, trading = coin_addresses(program, mint), bool(named & {"price", "depth"})
    if "pot" in named:
        units |= {coin.pot: "lamports", coin.pot_wsol: "lamports", coin.pot_coin: "tokens"}
    ledger = await read_ledger(rpc, units | (venues_of(mint).units if trading else {}), accounts.slot)
    truth = _Truth(program, accounts.companion, history, ledger, Prices(mint, ledger) if trading else None)
    times: dict[int, int | None] = {}

    async def read_time(slot: int) -> None:
        times[slot] = await rpc.call("getBlockTime", slot, shape=int)

    await for_each({claim.slot for claim in claims}, read_time)
    for claim in claims:
        if claim.time != times[claim.slot]:
            report.mismatch(
                claim.place, f"gives the time {claim.time}, and its slot's was {times[claim.slot]}"
            )
        _compare(report, claim, truth)
    report.facts = [name for name in RECOMPUTED if name in named]
    report.recomputed = len(claims)


def _compare(report: Report, claim: Claim, truth: "_Truth") -> None:
    for name in RECOMPUTED:
        if name not in claim.facts:
            continue
        said = claim.facts[name]
        due = truth.of(name, claim.slot, claim.time, said or {})
        if said is None or due is None:
            if said is not due:
                report.mismatch(
                    claim.place, f"shows {name} as {'unknown' if due else 'known'}, and it was not"
                )
            continue
        report.unsettled += None in due.values()
        for key, value in due.items():
            if value not in (None, said.get(key)):
                report.mismatch(
                    claim.place, f"shows {name}.{key} as {said.get(key)}, and the chain gives {value}"
                )


class _Truth:
    def __init__(
        self, program: Pubkey, companion: Companion, history: History, ledger: Ledger, prices: Prices | None
    ) -> None:
        self._coin, self._companion = coin_addresses(program, companion.mint), companion
        self._ledger, self._prices = ledger, prices
        self._receipts: list[tuple[int, Receipt]] = sorted(history.receipts, key=lambda each: each[1].number)
        self._spending = list(
            accumulate(
                self._receipts,
                lambda so_far, each: so_far.add(each[1].time, each[1].fall),
                initial=Spending(),
            )
        )

    def of(self, name: FactName, slot: int, time: int, said: Mapping[str, int]) -> _Numbers | None:
        if name == "pot":
            return self._pot(slot)
        if name == "last":
            return self._last(slot, time)
        assert self._prices
        if (quote := self._prices.quote(slot)) is None:
            return None
        if name == "depth":
            return {"lamports": quote.depth, "graduated": int(quote.graduated)}
        return _price(self._prices, quote, time, said)

    def _pot(self, slot: int) -> _Numbers:
        coin = self._coin
        own, wrapped, coins = (
            self._ledger.held(each, slot) for each in (coin.pot, coin.pot_wsol, coin.pot_coin)
        )
        balance = self._companion.balance(pot_lamports=own, wsol_lamports=wrapped, coins=coins)
        return {"lamports": balance.sol, "tokens": balance.coin}

    def _last(self, slot: int, time: int) -> _Numbers:
        count = bisect_right(self._receipts, slot, key=itemgetter(0))
        last = self._receipts[count - 1][1] if count else None
        return {
            "option": last.option if last else 0,
            "ageSecs": max(time - (last.time if last else self._companion.launched_at), 0),
            "dayLamports": self._spending[count].spent(time).sol,
        }


def _price(prices: Prices, quote: Quote, time: int, said: Mapping[str, int]) -> _Numbers:
    def change(span: int, gap: str) -> int | None:
        # A keeper that says it missed part of a window has not claimed to know how that began.
        return (
            None
            if quote.price is None or said.get(gap)
            else change_bps(prices.opening(span, time), quote.price)
        )

    return {
        "lamportsPerMillion": quote.price,
        "hourBps": change(HOUR, "hourGap"),
        "dayBps": change(DAY, "dayGap"),
    }
