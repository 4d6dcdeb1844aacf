"""Fits the price and flow parts of the score: a logistic model that is a sum of one curve for each part.

Nothing is judged on the hours that it was fitted to. The tape is cut into blocks of time, each coin in
one of them, and every look is scored by a model that never saw its block.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tailkeeper.desks.limits import HOUR_S, CallLimits, PastCall, called_lately, limit_reached
from tailkeeper.desks.rates import Tally
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.hunt.parts import FITTED, STAGE
from tailkeeper.hunt.weights import Curve, Weights
from tailkeeper.replay.samples import PHASES, Example, Sample
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.replies.desks import Rate

Floats = NDArray[np.float64]
BLOCKS = 6
PENALTIES = (1.0, 10.0, 100.0)
POINTS_PER_LOGIT = 25
LEAST_COINS = 50  # that hit, and that missed
_LIVELY_PROGRESS = 0.2
_BARS_SHOWN = (0.0005, 0.001, 0.002, 0.004, 0.008)
_LOWEST_BAR = 0.128
_BAR_STEPS = 14


class Bar(Struct):
    """What a desk would have done on held-out scores: the average over the phases of its looks."""

    top_share: float
    calls_per_hour: float
    rate: Rate
    chosen: bool


class Fit(Struct):
    weights: Weights
    looks: int
    coins: int
    log_loss: dict[str, float]
    """Held out, for each penalty. The lowest is used."""
    guess_log_loss: float
    """Of giving every look the base rate."""
    bars: list[Bar]


def fit(examples: Sequence[Example], settings: DeskSettings, calls_per_hour: float) -> Fit:
    """The score reaches the settings' bar where a desk makes `calls_per_hour`."""
    _require_enough(examples)
    design, typical = _design([example.sample for example in examples])
    hits = np.array([example.track.hit_at is not None for example in examples], dtype=np.float64)
    blocks = _blocks(np.array([example.sample.created_at for example in examples]))
    held_out = {penalty: _held_out(design, hits, blocks, penalty) for penalty in PENALTIES}
    losses = {penalty: _log_loss(logits, hits) for penalty, logits in held_out.items()}
    penalty = min(losses, key=losses.__getitem__)
    trial = _Trial(examples, held_out[penalty], settings)
    chosen = trial.share_for(calls_per_hour)
    coefficients = _newton(design, hits, penalty)
    bar_logit = float(np.quantile(design @ coefficients, 1 - chosen))
    return Fit(
        weights=_weights(coefficients, typical, bar_logit, settings.hunt_min_score),
        looks=len(examples),
        coins=len({example.sample.mint for example in examples}),
        log_loss={f"{penalty:g}": round(loss, 5) for penalty, loss in losses.items()},
        guess_log_loss=round(_log_loss(np.full_like(hits, np.log(hits.mean() / (1 - hits.mean()))), hits), 5),
        bars=[trial.bar(share, share == chosen) for share in sorted({*_BARS_SHOWN, chosen})],
    )


def _require_enough(examples: Sequence[Example]) -> None:
    hit, missed = (
        len({sample.mint for sample, track in examples if (track.hit_at is not None) == wanted})
        for wanted in (True, False)
    )
    if min(hit, missed) < LEAST_COINS:
        raise BadInput(
            f"the tape is too short to fit: {hit} of its coins hit and {missed} missed,"
            f" and it takes {LEAST_COINS} of each"
        )


def _design(samples: Sequence[Sample]) -> tuple[Floats, list[Floats]]:
    """A column of ones, then each knot's share in each measure; and for each part, the typical shares.

    Shares are counted from those of a typical live launch, and an unknown measure is taken to be typical.
    """
    measures = np.array([sample.measures for sample in samples], dtype=np.float64)
    lively = measures[:, FITTED.index(STAGE)] >= _LIVELY_PROGRESS
    columns, typical = [np.ones((len(samples), 1))], []
    for part, values in zip(FITTED, measures.T, strict=True):
        shares = np.stack([np.interp(values, part.knots, unit) for unit in np.eye(len(part.knots))], axis=1)
        known = shares[lively & ~np.isnan(values)]
        typical.append(known.sum(axis=0) / max(1, len(known)))
        columns.append(np.nan_to_num(shares - typical[-1]))
    return np.hstack(columns), typical


def _blocks(created_at: Floats) -> NDArray[np.intp]:
    return np.searchsorted(np.quantile(created_at, np.arange(1, BLOCKS) / BLOCKS), created_at)


def _held_out(design: Floats, hits: Floats, blocks: NDArray[np.intp], penalty: float) -> Floats:
    logits = np.zeros_like(hits)
    for block in range(BLOCKS):
        inside = blocks == block
        logits[inside] = design[inside] @ _newton(design[~inside], hits[~inside], penalty)
    return logits


def _newton(design: Floats, hits: Floats, penalty: float) -> Floats:
    ridge = np.diag([1e-6, *[penalty] * (design.shape[1] - 1)])
    coefficients = np.zeros(design.shape[1])
    for _ in range(50):
        chance = np.exp(-np.logaddexp(0, -(design @ coefficients)))
        curvature = (design.T * (chance * (1 - chance))) @ design + ridge
        step = np.linalg.solve(curvature, design.T @ (hits - chance) - ridge @ coefficients)
        coefficients += step
        if np.abs(step).max() < 1e-6:
            break
    return coefficients


def _log_loss(logits: Floats, hits: Floats) -> float:
    return float(np.mean(np.logaddexp(0, logits) - hits * logits))


def _weights(coefficients: Floats, typical: Sequence[Floats], bar_logit: float, bar: int) -> Weights:
    start, *curves = np.split(coefficients * POINTS_PER_LOGIT, np.cumsum([1, *map(len, typical[:-1])]))
    parts = {
        part.name: Curve(part.knots, tuple(np.round(points - points @ shares, 1).tolist()))
        for part, points, shares in zip(FITTED, curves, typical, strict=True)
    }
    return Weights(1, round(bar + float(start[0]) - bar_logit * POINTS_PER_LOGIT, 1), parts)


class _Trial:
    """Desks under the real limits, calling by held-out scores."""

    def __init__(self, examples: Sequence[Example], logits: Floats, settings: DeskSettings) -> None:
        self._ranked = [examples[index] for index in np.argsort(-logits, kind="stable")]
        self._limits = settings.call_limits
        self._hours = len({example.sample.at for example in examples}) * settings.hunt_interval / HOUR_S

    def share_for(self, calls_per_hour: float) -> float:
        """The highest bar that makes enough calls. Hit rates play no part: so few calls would be noise."""
        low, high = 0.0, _LOWEST_BAR
        for _ in range(_BAR_STEPS):
            middle = (low + high) / 2
            low, high = (
                (low, middle) if len(self._calls(middle)) / self._hours >= calls_per_hour else (middle, high)
            )
        return high

    def bar(self, share: float, chosen: bool) -> Bar:
        calls, tally = self._calls(share), Tally()
        for _, track in calls:
            tally = tally.plus(Tally.of(track))
        # The phases see much the same coins, so together they are worth only one desk's evidence.
        tally = Tally(*(round(total / PHASES) for total in tally))
        return Bar(round(share, 5), round(len(calls) / self._hours, 1), tally.rate(), chosen)

    def _calls(self, share: float) -> list[Example]:
        cleared = sorted(self._ranked[: round(share * len(self._ranked))], key=lambda each: each.sample.at)
        by_phase = ([each for each in cleared if each.sample.phase == phase] for phase in range(PHASES))
        return [call for looks in by_phase for call in _desk(looks, self._limits)]


def _desk(cleared: Sequence[Example], limits: CallLimits) -> list[Example]:
    """`cleared` is in time order, and best first within a look."""
    made: list[Example] = []
    past: list[PastCall] = []
    for now, look in groupby(cleared, key=lambda each: each.sample.at):
        still_open = sum((track.closed_at or now) > now for _, track in made)
        if limit_reached(limits, past, still_open, now):
            continue
        called = called_lately(limits, past, now)
        if best := next((each for each in look if each.sample.mint not in called), None):
            made.append(best)
            past.append(PastCall(now, best.sample.mint))
    return made
