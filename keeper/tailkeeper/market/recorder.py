"""Saving a live market as a tape."""

from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper_sdk.replies.market import News
from tailkeeper_sdk.tape import Event, Outage, Restored, TapeWriter

OUTAGE_S = 45.0  # longer than the slowest poll
QUIET_S = 10 * 60


class Recorder:
    """Holds every launch for `follow_s`, so that the tape can answer for any call that a replay makes.

    That takes many reads when polling, so a coin is then let go once it has not traded for ten minutes.
    """

    def __init__(self, market: Market, tape: TapeWriter, now: float, follow_s: float) -> None:
        self._market = market
        self._tape = tape
        self._follow_s = follow_s
        self._held: list[Launch] = []
        self._read_at = now
        self._out = False
        market.on_event.append(self._write)
        market.on_news.append(self._hold)

    def tick(self, now: float) -> None:
        self._mark_outage(now)
        self._tape.flush(now)
        held, self._held = self._held, []
        for launch in held:
            if self._is_over(launch, now):
                self._market.release(launch.mint)
            else:
                self._held.append(launch)

    def _is_over(self, launch: Launch, now: float) -> bool:
        born = launch.created_at or now
        quiet = (launch.read_at or now) - (launch.moved_at or born) > QUIET_S
        return not launch.has_curve or now - born > self._follow_s or (quiet and not self._market.streaming)

    def _hold(self, news: News, launch: Launch) -> None:
        if news == "launch":
            self._held.append(self._market.hold(launch.mint))

    def _write(self, event: Event) -> None:
        self._mark_outage(event.at)
        self._tape.write(event)

    def _mark_outage(self, now: float) -> None:
        # The first test uses the last read that this recorder saw, so a machine that slept is an outage too.
        if not self._out and now - self._read_at > OUTAGE_S:
            self._out = True
            self._tape.write(Outage(self._read_at))
        read_at = self._market.read_at or self._read_at
        if self._out and read_at > self._read_at and now - read_at <= OUTAGE_S:
            self._out = False
            self._tape.write(Restored(read_at))
        self._read_at = read_at
