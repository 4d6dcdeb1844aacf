"""A curve's last few minutes, kept so that polling, push and replay give the same measures."""

from bisect import bisect_right
from typing import NamedTuple

SPAN_S = 300


class Sample(NamedTuple):
    at: float
    virtual_sol: int
    market_cap: int


class History:
    """The changes of the last five minutes, at most one for each second, and the one before them."""

    __slots__ = ("_times", "samples")

    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._times: list[float] = []

    def add(self, sample: Sample) -> None:
        times = self._times
        if len(times) > 1 and int(times[-1]) >= int(sample.at):
            self.samples[-1] = sample
            times[-1] = max(times[-1], sample.at)
            return
        self.samples.append(sample)
        times.append(sample.at)
        if (expired := bisect_right(times, sample.at - SPAN_S) - 1) > 0:
            del times[:expired], self.samples[:expired]

    def at(self, time: float) -> Sample | None:
        """The sample that stood at `time`, or None if the history does not reach that far back."""
        index = bisect_right(self._times, time)
        return self.samples[index - 1] if index else None
