"""The books against a model that keeps only a journal, and knows nothing of how they are worked out."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tailkeeper.trading import funds, ledger, sales, withdrawals
from tailkeeper.trading.funds import Funds
from tailkeeper.trading.ledger import Fill, Transfer
from tailkeeper.trading.limits import least_tokens, size_buy
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.settings import TradingSettings
from tailkeeper.trading.wallet import Order, Position, Quoted, Sale, Token, Wallet
from tailkeeper_sdk.replies.trading import Trade
from tailkeeper_sdk.rpc import Signed

SOL, HOUR, DAY = 10**9, 3_600, 86_400
RENT, FEE, TOKENS = 2_074_080, 55_000, 10**12
LIMITS = TradingSettings.load(trade_day_sol=0.2, trade_day_loss_sol=0.08).limits
POSITION = Position("T", "program", TOKENS, SOL, RENT, 100, 100, 0, 1_000, 0)


def in_last_day(journal, now):
    return sum(amount for at, amount in journal if now - at < DAY)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.wallet, self.now, self.serial = Wallet("desk", "address", "dev", armed_at=0), 0.0, 0
        self.chain = self.principal = 0
        self.earned, self.paid, self.bought, self.results = [], [], [], []

    def order(self, kind, fill, mint=None, why=None, **terms):
        self.serial += 1
        signed = Signed(str(self.serial), b"", 0)
        trade = Trade(self.serial, "desk", self.now, kind, "pending", None, mint, "T", why=why)
        self.wallet = ledger.begin(self.wallet, Order(trade, signed, 0, program="program", **terms))
        self.wallet, trade = ledger.settle(self.wallet, signed.signature, fill, LIMITS, self.now)
        self.chain += fill.lamports
        if trade.result is not None:
            self.results.append((self.now, trade.result))
            self.earned.append((self.now, max(trade.result, 0)))
            self.principal = max(self.principal + min(trade.result, 0), 0)

    @initialize(deposit=st.integers(0, 2 * SOL), gift=st.integers(0, 5 * SOL))
    def begin(self, deposit, gift):
        self.arrive(deposit, gift)

    @rule(seconds=st.sampled_from([1, 59, HOUR, DAY - 1, DAY, 3 * DAY - 1, 3 * DAY]))
    def wait(self, seconds):
        self.now += seconds

    @rule(deposit=st.just(0) | st.integers(0, SOL), gift=st.just(0) | st.integers(0, 5 * SOL))
    def arrive(self, deposit, gift):
        self.wallet = ledger.receive(self.wallet, Transfer("s", deposit + gift, deposit), self.now).wallet
        self.chain, self.principal = self.chain + deposit + gift, self.principal + deposit
        self.earned.append((self.now, gift))

    @rule(fails=st.sampled_from([False, False, False, True]))
    def buy(self, fails):
        income, mint = self.wallet.sol.income, f"mint {self.serial}"
        if isinstance(size := size_buy(self.wallet, LIMITS, mint, 0, self.now), Reason):
            return
        assert size <= min(SOL // 20, (self.chain - income - LIMITS.reserve) // 10)
        assert all(
            in_last_day(self.results[start:], self.now) > -LIMITS.loss for start in range(len(self.results))
        )
        fill = Fill(0, -FEE, FEE, error="no") if fails else Fill(0, -size - FEE - RENT, FEE, TOKENS, RENT)
        self.order("buy", fill, mint, amount=size, quoted=Quoted(100, TOKENS, 0))
        self.bought.append((self.now, 0 if fails else size))
        assert self.wallet.sol.income == income <= self.chain

    @precondition(lambda self: self.wallet.positions)
    @rule(bps=st.sampled_from([5_000, 10_000]), percent=st.sampled_from([0, 50, 100, 150, 2_000]))
    def sell(self, bps, percent):
        mint, held = next(iter(self.wallet.positions.items()))
        tokens, income = sales.share(held, "model", bps).tokens, self.wallet.sol.income
        fetched = held.cost * tokens // held.tokens * percent // 100 + (RENT if tokens == held.tokens else 0)
        self.order("sell", Fill(0, fetched - FEE, FEE, -tokens), mint, "model", amount=tokens)
        assert self.wallet.sol.income == income

    @rule(percent=st.sampled_from([10, 100, 101]))
    def withdraw(self, percent):
        amount = withdrawals.most(self.wallet, None, LIMITS.reserve, self.now) * percent // 100
        if withdrawals.check(self.wallet, None, amount, LIMITS.reserve, self.now):
            return
        free = withdrawals.sol(self.wallet, LIMITS.reserve, self.now).principal
        of_principal = min(amount, max(self.principal - self.tied_up(), 0))
        self.order("withdrawal", Fill(0, -amount, FEE), amount=amount, free_principal=free)
        self.principal -= of_principal
        self.paid.append((self.now, amount - of_principal))

    def tied_up(self):
        return self.wallet.invested + LIMITS.reserve if self.wallet.positions else 0

    @invariant()
    def no_earnings_are_freed_early(self):
        matured = sum(amount for at, amount in self.earned if self.now - at >= 3 * DAY)
        assert in_last_day(self.paid, self.now) * 20 <= matured
        assert sum(amount for _, amount in self.paid) <= matured

    @invariant()
    def the_books_hold(self):
        wallet = self.wallet
        assert (wallet.balance, wallet.sol.principal) == (self.chain, self.principal)
        assert min(wallet.sol.profit, wallet.sol.income, self.chain) >= 0
        assert len(wallet.positions) <= 3
        assert in_last_day(self.bought, self.now) <= LIMITS.day
        assert in_last_day(self.results, self.now) >= -LIMITS.worst_day
        assert msgspec.json.decode(msgspec.json.encode(wallet), type=Wallet) == wallet


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=200, stateful_step_count=50)


def test_earnings_unlock_after_72_hours_at_5_percent_a_day_until_all_are_out():
    held, taken = funds.receive(Funds(), 1_000, 0), []
    assert funds.withdrawable(held, 0, 3 * DAY - 1).earnings == 0
    for day in range(3, 25):
        taken.append(funds.withdrawable(held, 0, day * DAY).earnings)
        held = funds.pay_out(held, taken[-1], 0, day * DAY)
    assert taken == [50] * 20 + [0, 0]


def test_dust_does_not_grow_the_books():
    held = Funds()
    for second in range(600):
        held = funds.receive(held, 1, second)
    assert (len(held.locked), held.income) == (10, 600)


def test_five_failed_buys_in_a_row_stop_the_buying_for_an_hour():
    wallet = Wallet("desk", "address", "dev", armed_at=0, sol=Funds(SOL))
    for _ in range(5):
        assert size_buy(wallet, LIMITS, "mint", 0, 0) == SOL // 20
        wallet = ledger.count_failure(wallet, "buy", None, 0)
    assert [size_buy(wallet, LIMITS, "mint", 0, at) for at in (HOUR - 1, HOUR)] == [Reason.FAILING, SOL // 20]


def test_tokens_that_are_gone_close_the_position_as_a_loss():
    wallet = Wallet("desk", "address", "dev", sol=Funds(2 * SOL), positions={"mint": POSITION})
    assert ledger.count_token(wallet, "mint", Token("program", 6), TOKENS, LIMITS, 0) is None
    after, line = ledger.count_token(wallet, "mint", Token("program", 6), 0, LIMITS, 0)
    assert (after.positions, after.balance, line.result) == ({}, wallet.balance, -SOL - RENT)


def test_a_standing_sale_gives_way_only_to_a_larger_one():
    half = sales.want(POSITION, Sale("take_profit", TOKENS // 2))
    assert sales.due(half, LIMITS.exits, 100, False, 0) == half.wanted
    assert sales.due(half, LIMITS.exits, 75, False, 0) == Sale("stop", TOKENS)
    assert sales.due(POSITION, LIMITS.exits, None, False, 999) is None
    assert sales.due(POSITION, LIMITS.exits, None, False, 1_000) == Sale("window", TOKENS)


def test_a_clock_that_was_ahead_at_the_buy_does_not_lengthen_the_window():
    life = Life()
    life.arrive(SOL, 0)
    trade = Trade(1, "desk", DAY, "buy", "pending", None, "mint", "T")
    order = Order(trade, Signed("1", b"", 0), 0, SOL // 20, "program", Quoted(100, TOKENS, DAY + HOUR))
    fill = Fill(0, -SOL // 20, FEE, TOKENS)
    for booked_at in (DAY, 0):
        held = ledger.settle(ledger.begin(life.wallet, order), "1", fill, LIMITS, booked_at).wallet.positions[
            "mint"
        ]
        assert sales.due(held, LIMITS.exits, None, False, DAY - 60) is None
        assert sales.due(held, LIMITS.exits, None, False, 0) == Sale("window", TOKENS)


def test_slippage_doubles_up_to_its_bound():
    assert [sales.slippage_bps(failures, LIMITS) for failures in (0, 1, 2, 3, 10**6)] == [
        1000,
        2000,
        4000,
        5000,
        5000,
    ]


@given(st.integers(1, 10**15), st.integers(1, 100))
def test_no_sale_is_dust_or_leaves_dust(tokens, percent):
    sold = sales.share(msgspec.structs.replace(POSITION, tokens=tokens), "model", percent * 100).tokens
    assert sold == tokens or min(sold, tokens - sold) >= sales.DUST


def test_a_fall_since_the_call_does_not_loosen_the_slippage():
    assert [least_tokens(1_100, cap, 100, 1_000) for cap in (50, 100, 110, 111)] == [
        1_000,
        1_000,
        1_100,
        Reason.PRICE_MOVED,
    ]
