"""A thief with the agent key and a hostile script, against the caps and against their Python twin."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tailkeeper_sdk.companion.caps import Amounts, Caps, Spending, allowance, bill_due
from tests.programs.puppet import CLEAR, Puppet
from tests.programs.svm import Refused, pay
from tests.programs.world import DAY, HOUR, SOL, World

GREED = st.sampled_from(["nothing", "half", "all", "all", "all", "all", "one more", "the pot"])
WAITS = st.sampled_from([0, 0, 1, HOUR - 1, HOUR, 23 * HOUR, DAY - 1, DAY, 25 * HOUR]) | st.integers(
    -5, 2 * DAY
)


def wanted(greed, allowed, held):
    return min(
        held,
        {"nothing": 0, "half": allowed // 2, "all": allowed, "one more": allowed + 1, "the pot": held}[greed],
    )


class Thief(RuleBasedStateMachine):
    @initialize(
        step_bps=st.integers(1, 5000), steps_a_day=st.floats(1, 4), into_the_hour=st.integers(0, HOUR - 1)
    )
    def launch(self, step_bps, steps_a_day, into_the_hour):
        self.caps = Caps(step_bps, min(10_000, int(step_bps * steps_a_day)))
        self.world = World()
        self.world.wait(into_the_hour)
        self.puppet = Puppet(self.world, caps=self.caps)
        self.coin, self.replayed, self.falls = self.puppet.coin, Spending(), []

    @rule(seconds=WAITS, sol=GREED, coins=GREED, bill=st.integers(0, 2**32 - 1))
    def steal(self, seconds, sol, coins, bill):
        self.world.wait(seconds)
        now, before = self.world.now, self.coin.balance
        allowed = allowance(self.caps, before, self.replayed.spent(now))
        due = bill_due(bill, before, allowed)
        fall = Amounts(
            max(due, wanted(sol, allowed.sol, before.sol)), wanted(coins, allowed.coin, before.coin)
        )
        moves = self.puppet.bill(due), self.puppet.take(fall.sol - due), self.puppet.burn(fall.coin), CLEAR
        self.coin.decide(bill=bill)
        if not fall.within(allowed):
            with pytest.raises(Refused, match=r"^refused: (Step|Day)CapExceeded"):
                self.puppet.run(*moves)
            self.puppet.forge(-64 + len(self.world.data(self.coin.at.state)), b"\0")
            return
        receipt = self.puppet.run(*moves)
        assert (receipt.before, receipt.fall) == (before, fall) == (before, before.above(self.coin.balance))
        self.replayed = self.replayed.add(receipt.time, receipt.fall)
        assert self.replayed.spent(now) == self.coin.companion.spending.spent(now)
        self.falls.append((now, before, fall))

    @rule(lamports=st.integers(1, 50 * SOL), coins=st.integers(0, 10**12))
    def fees_arrive(self, lamports, coins):
        self.world.send(pay(self.world.whale, self.coin.at.pot, lamports))
        self.coin.give_pot(coins)

    @rule()
    def the_key_is_replaced_and_leaks_again(self):
        self.world.replace_agent(f"agent {len(self.world.config.agent_keys)}")
        assert self.coin.step() is None

    @invariant()
    def the_caps_held(self):
        """From the balances alone, with no buckets."""
        for now, before, fall in self.falls[-1:]:
            for asset in range(2):
                day = sum(fall[asset] for at, _, fall in self.falls if at >= now - DAY)
                earlier = sum(fall[asset] for at, _, fall in self.falls[:-1] if at > now - DAY - HOUR - 60)
                assert fall[asset] * 10_000 <= self.caps.step_bps * before[asset]
                assert not fall[asset] or day * 10_000 <= self.caps.day_bps * (before[asset] + earlier)


TestThief = Thief.TestCase
TestThief.settings = settings(max_examples=60, stateful_step_count=40)


def test_the_day_cap_does_not_start_afresh_at_any_boundary(world):
    puppet = Puppet(world, caps=Caps(2000, 2000))
    world.wait(HOUR - 1)
    puppet.spend(puppet.burn(2 * 10**11))
    for _ in range(24):
        world.wait(HOUR)
        with pytest.raises(Refused, match="DayCapExceeded"):
            puppet.spend(puppet.burn(1))
    world.wait(1)
    assert puppet.spend(puppet.burn(16 * 10**10)).fall.coin == 16 * 10**10
