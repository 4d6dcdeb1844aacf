"""What the market knows of one coin. Times are Unix seconds, money is lamports, and unknown is None."""

from dataclasses import dataclass, field
from itertools import pairwise

from tailkeeper.market.history import History, Sample
from tailkeeper.market.lineage import Lineage
from tailkeeper.market.names import clean_name, clean_ticker, is_offensive, stand_in_ticker
from tailkeeper_sdk.pump.maths import (
    BPS,
    FINAL_RESERVES,
    INITIAL_VIRTUAL_SOL,
    INITIAL_VIRTUAL_TOKENS,
    Reserves,
    market_cap,
    progress_bps,
)
from tailkeeper_sdk.tape import Inspected, Launched, OtherQuote, Priced, Traded

GAP_S = 60  # unread for longer than this, a coin was not being watched
SLICE_S = 10  # longer than a poll, so that every mode can tell whether a slice saw trading
MAX_TRADERS = 2_000
FIRST_CAP = market_cap(INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS) or 0


def completed(at: float, mint: str, slot: int) -> Priced:
    """Migration empties the curve, often between two reads. An ordinary one always ends at this price."""
    return Priced(at, mint, FINAL_RESERVES.sol, FINAL_RESERVES.tokens, 0, slot, mayhem=False)


@dataclass(slots=True, eq=False)
class Launch:
    """Only the market writes to it. A coin that is held but was never announced has only its mint."""

    mint: str
    created_at: float | None = None
    ticker: str = ""  # [A-Z0-9]{1,10}, or empty while the coin has not been announced
    name: str = ""  # cleaned, but a stranger's text: never put it in a prompt
    screened: bool = False  # never show or call it
    uri: str = ""  # a stranger's: only the IPFS identifier in it is ever used
    creator: str | None = None
    launch_buy: int | None = None
    mayhem: bool | None = None
    creator_launches: int | None = None  # others seen from this creator in the last day
    ticker_copies: int | None = None  # others seen with this ticker in the last day

    sol_quoted: bool | None = None
    reserves: Reserves | None = None
    market_cap: int | None = None
    peak_cap: int | None = None
    graduated: bool = False
    slot: int = 0
    read_at: float | None = None  # when the reserves were last known to be current, changed or not
    moved_at: float | None = None  # when they were last seen to change
    history: History = field(default_factory=History)

    streamed: bool = False  # the log stream keeps it current
    wallets: set[str] | None = None  # known only while every trade since the launch has been seen
    volume: int | None = None  # likewise

    dev_holds: float | None = None  # shares of the whole supply, from 0 to 1
    top_share: float | None = None
    socials: tuple[str, ...] | None = None  # of "twitter", "telegram" and "website"

    @property
    def progress(self) -> float | None:
        """How much of the curve has been sold, from 0 to 1."""
        if self.graduated:
            return 1.0
        return None if self.reserves is None else progress_bps(self.reserves.for_sale or 0) / BPS

    @property
    def traders(self) -> int | None:
        return None if self.wallets is None else len(self.wallets)

    @property
    def has_curve(self) -> bool:
        """Whether a read may still find a price in SOL."""
        return not self.graduated and self.sol_quoted is not False

    def is_fresh(self, now: float) -> bool:
        """True of a quiet coin, whose reads go on, and false in an outage."""
        return self.read_at is not None and now - self.read_at <= GAP_S

    def is_current(self, at: float) -> bool:
        """Whether its price is as new as a read made at `at`. The log stream is often ahead of a read."""
        return self.graduated or (self.read_at is not None and (self.streamed or self.read_at >= at))

    def sample_at(self, time: float) -> Sample | None:
        """The curve at a time in the last five minutes. Up to its launch, every curve is the same."""
        if self.created_at is not None and time <= self.created_at and self.sol_quoted:
            return Sample(self.created_at, INITIAL_VIRTUAL_SOL, FIRST_CAP)
        return self.history.at(time)

    def net_sol(self, now: float, seconds: float) -> int | None:
        """Lamports in, less lamports out. A mayhem curve's reserves also move without any."""
        before = self.sample_at(now - seconds)
        if before is None or self.reserves is None or self.mayhem:
            return None
        return self.reserves.sol - before.virtual_sol

    def steadiness(self, now: float, seconds: int) -> float | None:
        """Of the watched ten-second slices in the last `seconds`, the share in which the curve moved."""
        samples = self.history.samples
        if samples and samples[-1].at <= now - seconds:  # most coins are dead
            return 0.0
        edges = (self.history.at(now - back) for back in range(0, seconds + 1, SLICE_S))
        moved = [a.virtual_sol != b.virtual_sol for a, b in pairwise(edges) if a and b]
        return sum(moved) / len(moved) if moved else None

    def announce(self, event: Launched, lineage: Lineage) -> None:
        ticker = clean_ticker(event.symbol)
        self.ticker = ticker or stand_in_ticker(self.mint)
        self.name = clean_name(event.name)
        self.screened = is_offensive(event.symbol, event.name)
        self.uri, self.created_at = event.uri, event.created_at
        self.creator, self.launch_buy, self.mayhem = event.creator, event.launch_buy, event.mayhem
        self.peak_cap = self.peak_cap or event.peak_cap
        counts = lineage.add(event.at, self.mint, event.creator, ticker or None)
        self.creator_launches, self.ticker_copies = counts
        if event.streamed:
            self.start_tally()

    def confirm(self, at: float) -> None:
        """The reserves still stand at `at`."""
        if self.read_at is None or at - self.read_at > GAP_S:
            self.history = History()
            if self.reserves and self.market_cap:
                self.history.add(Sample(at, self.reserves.sol, self.market_cap))
        elif at < self.read_at:
            return
        self.read_at = at

    def price(self, new: Priced, *, streaming: bool = False) -> bool:
        """Takes new reserves unless they come from an older slot, and says whether the price moved."""
        if new.slot < self.slot or self.graduated:
            return False
        old, self.slot, self.sol_quoted = self.reserves, new.slot, True
        was_streamed, self.streamed = self.streamed, streaming
        if new.mayhem is not None:
            self.mayhem = new.mayhem
        if old and old.sol == new.virtual_sol and old.tokens == new.virtual_tokens:
            self.confirm(new.at)
            return False
        if not was_streamed:  # it traded unseen
            self.wallets = self.volume = None
        self.reserves = new.reserves
        self.market_cap = cap = market_cap(new.virtual_sol, new.virtual_tokens) or 1
        if old or new.virtual_sol != INITIAL_VIRTUAL_SOL:
            self.moved_at = new.at
        if self.peak_cap is None or cap > self.peak_cap:
            self.peak_cap = cap
        history = self.history
        self.confirm(new.at)
        if self.history is history:  # else a new history has just begun with this sample
            history.add(Sample(new.at, new.virtual_sol, cap))
        return True

    def graduate(self, at: float) -> None:
        if self.sol_quoted and self.mayhem is False:
            self.price(completed(at, self.mint, self.slot), streaming=self.streamed)
        self.graduated = True

    def note(self, event: OtherQuote | Inspected) -> bool:
        """Says whether the event was news."""
        before = (self.sol_quoted, self.dev_holds, self.top_share, self.socials)
        if isinstance(event, OtherQuote):
            self.sol_quoted = False
            self.launch_buy = None  # the feed gave it as if it were SOL
        else:
            self.dev_holds = self.dev_holds if event.dev_holds is None else event.dev_holds
            self.top_share = self.top_share if event.top_share is None else event.top_share
            self.socials = self.socials if event.socials is None else event.socials
        return before != (self.sol_quoted, self.dev_holds, self.top_share, self.socials)

    def start_tally(self) -> bool:
        if self.wallets is not None:
            return False
        self.wallets, self.volume, self.streamed = set(), 0, True
        return True

    def tally(self, trade: Traded) -> None:
        if self.wallets is not None and self.volume is not None:
            self.volume += trade.lamports
            if len(self.wallets) < MAX_TRADERS:
                self.wallets.add(trade.trader)
