"""What a benchmark reports. A module that has any gives them from `rows(quick)`."""

import statistics
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple


class Row(NamedTuple):
    """Our figure beside a peer's, for the same work in the same run."""

    name: str
    ours: float
    peer: float
    target: float
    """The least ratio that we aim for."""
    unit: str
    less_is_better: bool = False

    @property
    def ratio(self) -> float:
        return self.peer / self.ours if self.less_is_better else self.ours / self.peer


class Figure(NamedTuple):
    """One that has no peer. A quick run leaves these out."""

    name: str
    ours: float
    unit: str
    limit: float | None = None
    """The most that we aim for."""


def percentile(values: Sequence[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


def rows_of(module: str, quick: bool) -> list[Row | Figure]:
    found: list[Row | Figure] = import_module(f"benchmarks.{module}").rows(quick)
    return found
