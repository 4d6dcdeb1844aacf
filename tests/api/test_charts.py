from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.companions.wording import sol
from tailkeeper_api.pages._charts import Mark, price_chart, sparkline

times = st.floats(0, 2e9)


@given(st.lists(st.tuples(times, st.integers(0, 10**18)), min_size=1), st.lists(times), times)
def test_every_mark_and_level_is_inside_the_box(points, moments, now):
    chart = price_chart(points, [Mark(at, "call", "") for at in moments], now)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y, _ in chart.marks)
    assert all(0 <= y <= 100 for y, _ in chart.levels)


def test_levels_are_round_and_read_differently_even_when_the_price_is_still():
    def levels(*prices):
        return [sol(level) for _, level in price_chart(enumerate(prices), [], 9).levels]

    assert levels(28 * 10**9, 79 * 10**9) == ["40 SOL", "60 SOL", "80 SOL"]
    assert levels(101 * 10**9, 101 * 10**9 + 1) == [f"{n} SOL" for n in range(99, 104)]


def test_a_mark_sits_on_the_line():
    chart = price_chart([(0, 100), (10, 200)], [Mark(5, "action", ""), Mark(-1, "action", "")], 10)
    assert [(x, y) for x, y, _ in chart.marks] == [(50, 50)]
    assert (chart.first, chart.last) == (100, 200)


def test_a_sparkline_rises_with_its_values_and_a_flat_one_is_level():
    assert sparkline([1, 2, 3]) == "0,90 50,50 100,10"
    assert sparkline([7, 7]) == "0,50 100,50"
