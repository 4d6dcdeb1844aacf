import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.market.launch import Launch
from tests.market.fakes import SOL, T0, priced


def watched(*points, created_at=T0, **facts):
    launch = Launch("A", created_at, **facts)
    for second, sol in points:
        launch.price(priced(T0 + second, "A", sol))
    return launch


def test_nothing_is_known_before_the_first_read():
    launch = watched()
    assert launch.market_cap is launch.progress is launch.traders is None
    assert launch.net_sol(T0, 60) is launch.steadiness(T0, 60) is None
    assert not launch.is_fresh(T0)


def test_flow_and_peak_come_from_the_reads():
    launch = watched((5, 40), (50, 60), (100, 50))
    assert launch.net_sol(T0 + 100, 60) == 10 * SOL
    assert launch.peak_cap == pytest.approx(111.836 * SOL, rel=1e-5)
    assert launch.progress == 0.5411


def test_a_young_coins_window_starts_at_its_launch():
    assert watched((20, 34)).net_sol(T0 + 30, 60) == 4 * SOL


def test_flow_is_unknown_across_a_time_that_was_not_watched():
    launch = watched((5, 40), (200, 60))
    assert launch.net_sol(T0 + 210, 60) is None
    assert launch.net_sol(T0 + 210, 10) == 0


def test_a_mayhem_curves_moves_are_not_flow():
    assert watched((5, 40), mayhem=True).net_sol(T0 + 30, 60) is None


def test_steadiness_is_the_same_whether_polled_or_pushed():
    def sol(second):
        return 31 + min(second, 90) / 10

    pushed = watched(*((second / 4, sol(second / 4)) for second in range(481)))
    polled = watched(*((second, sol(second)) for second in range(2, 121, 8)))
    assert pushed.steadiness(T0 + 120, 60) == polled.steadiness(T0 + 120, 60) == 0.5


def test_a_coin_is_unsteady_only_once_its_last_trade_has_left_the_minute():
    launch = watched((5, 40), (50, 60))
    assert [launch.steadiness(T0 + now, 60) for now in (109, 110)] == [1 / 6, 0]


@given(st.lists(st.tuples(st.integers(1, 59), st.integers(30, 114)), min_size=1, max_size=80))
def test_history_knows_every_price_of_the_last_five_minutes(steps):
    points, second = [], 0
    for pause, sol in steps:
        second += pause
        points.append((second, sol))
    launch = watched(*points)
    for at, sol in points:
        if at >= second - 300:
            assert launch.sample_at(T0 + at).virtual_sol == sol * SOL


def test_history_is_bounded_however_fast_the_coin_trades():
    launch = watched(*((n / 20, 31 + n / 1000) for n in range(20_000)))
    assert len(launch.history.samples) <= 302
