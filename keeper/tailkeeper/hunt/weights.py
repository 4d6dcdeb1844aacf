"""The file that `tailkeeper fit` writes: the points of each fitted part."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, Struct

from tailkeeper.hunt.parts import FITTED
from tailkeeper_sdk.errors import BadInput

SHIPPED = Path(__file__).with_name("weights.json")
_MAX_CHARACTERS = 100_000
Points = Annotated[float, Meta(ge=-1_000, le=1_000)]


class Curve(Struct, frozen=True, forbid_unknown_fields=True):
    knots: tuple[float, ...]
    points: tuple[Points, ...]

    def __post_init__(self) -> None:
        if not self.knots or len(self.knots) != len(self.points):
            raise ValueError("each knot needs its points")
        if any(left >= right for left, right in pairwise(self.knots)):
            raise ValueError("the knots must rise")


class Weights(Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    start: Points
    """The score of a launch of which nothing is known."""
    parts: dict[str, Curve]

    def __post_init__(self) -> None:
        names = [part.name for part in FITTED]
        if self.parts.keys() != set(names):
            raise ValueError(f"the parts must be {', '.join(names)}")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open(encoding="utf-8-sig") as file:
                return msgspec.json.decode(file.read(_MAX_CHARACTERS), type=cls)
        except OSError as error:
            raise BadInput(f"{path} cannot be read: {error.strerror}") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"{path} is not a weights file as `tailkeeper fit` writes it: {error}") from None

    def text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode()) + "\n"
