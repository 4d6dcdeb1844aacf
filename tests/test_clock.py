from types import SimpleNamespace

from tailkeeper_sdk import clock


def test_the_wall_clock_follows_a_step_forward_and_slows_down_for_a_step_back(monkeypatch):
    system = SimpleNamespace(time=lambda: ticks + offset, monotonic=lambda: ticks)
    monkeypatch.setattr(clock, "time", system)
    ticks, offset = 0, 1_000
    wall, readings = clock.WallClock(), []
    for moment in [(10, 1_000), (20, 1_100), (30, 1_000), (210, 1_000), (230, 1_000)]:
        ticks, offset = moment
        readings.append(wall.now())
    assert readings == [1_010, 1_120, 1_125, 1_215, 1_230]
