"""The score out of 100: a starting figure, plus the points of each part that is known."""

from bisect import bisect_right
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Self

from tailkeeper.hunt.parts import PARTS, STAGE
from tailkeeper.hunt.weights import SHIPPED, Curve, Weights
from tailkeeper.market.launch import Launch
from tailkeeper_sdk.replies.market import Tag

_MEASURES = tuple(part.measure for part in PARTS)


class Judge:
    def __init__(self, weights: Weights) -> None:
        self._start = weights.start
        self._curves = [
            (part, Curve(part.knots, part.prior) if part.prior else weights.parts[part.name])
            for part in PARTS
        ]
        self._stage = weights.parts[STAGE.name]
        others = (max(0, *curve.points) for part, curve in self._curves if part is not STAGE)
        self._best_but_stage = weights.start + sum(others)

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        return cls(Weights.read(path or SHIPPED))

    def score(self, launch: Launch, now: float) -> int:
        return self.total([measure(launch, now) for measure in _MEASURES])

    def ceiling(self, launch: Launch) -> int:
        """The most that it can score at its stage of the curve. It costs a fraction of the score."""
        stage = launch.progress
        return 100 if stage is None else clamp(ceil(self._best_but_stage + _points(self._stage, stage)))

    def total(self, measures: Iterable[float | None]) -> int:
        """From one measure for each part, in their order."""
        total = self._start
        for (_, curve), value in zip(self._curves, measures, strict=True):
            if value is not None:
                total += _points(curve, value)
        return clamp(round(total))

    def tags(self, launch: Launch, now: float) -> tuple[Tag, ...]:
        return tuple(
            Tag(
                part.name,
                part.words(value),
                part.sides[value >= part.split],
                round(_points(curve, value)),
                part.prior is not None,
            )
            for part, curve in self._curves
            if (value := part.measure(launch, now)) is not None
        )


def clamp(score: int) -> int:
    return max(0, min(100, score))


def _points(curve: Curve, value: float) -> float:
    knots, points = curve.knots, curve.points
    right = bisect_right(knots, value)
    if right == 0:
        return points[0]
    if right == len(knots):
        return points[-1]
    left = right - 1
    return points[left] + (points[right] - points[left]) * (value - knots[left]) / (
        knots[right] - knots[left]
    )
