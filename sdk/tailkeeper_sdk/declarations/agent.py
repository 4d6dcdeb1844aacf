"""agent.json: what the model may choose, what it sees, and how sure it must be."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from tailkeeper_sdk.declarations.base import File, Name, Part, Version, objects
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.declarations.json_text import Fault, path_of

HOLD = 0


def _text(shortest: int, longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


def _collapse(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value


class Option(Part):
    code: Annotated[int, Field(ge=0, le=15)] = Field(
        description="What the script's step reads. Codes rise, and may skip."
    )
    name: Name
    about: Annotated[str, _text(1, 200)] = Field(
        description="What the script does for this code, as the model and launchers read it."
    )


class Gate(Part):
    name: Name
    ask: Annotated[str, _text(1, 200)] = Field(description='A question whose "yes" should stop an action.')
    max: Annotated[float, Field(ge=0, le=1)] = Field(
        description='A probability of "yes" above this means hold.'
    )


class Cadence(Part):
    on: Literal["trade", "step"] = Field(description="Decide after the coin's trades, or on a timer.")
    min_secs: Annotated[int, Field(ge=10, le=86_400)] = Field(
        description="The least time between two decisions."
    )


class Agent(File):
    """What the model may choose, what it sees, and how sure it must be."""

    filename: ClassVar[str] = "agent.json"

    version: Version
    instruction: Annotated[str, _text(20, 1000), BeforeValidator(_collapse)] = Field(
        description="Standing orders, which the model gets with every decision."
    )
    options: Annotated[list[Option], Field(min_length=2, max_length=16)] = Field(
        description="The first has code 0 and is named hold."
    )
    sizes: Annotated[list[Annotated[str, _text(1, 60)]], Field(min_length=2, max_length=10)] | None = Field(
        default=None, description="Levels in words, smallest first. The script turns a level into an amount."
    )
    nlg: Annotated[str, _text(1, 300)] | None = Field(
        default=None, description="How a model writes the journal's sentence."
    )
    gates: Annotated[list[Gate], Field(max_length=4)] | None = None
    state: Annotated[list[FactName], Field(min_length=1, json_schema_extra={"uniqueItems": True})] = Field(
        description="The facts that the model sees."
    )
    confidence: Annotated[float, Field(ge=0.5, le=1)] = Field(
        description="Less confidence than this in the chosen option means hold."
    )
    cadence: Cadence

    def option(self, code: int) -> Option | None:
        return next((option for option in self.options if option.code == code), None)

    @classmethod
    def _relations(cls, value: dict[str, Any]) -> Iterator[Fault]:
        options = dict(objects(value.get("options")))
        for field, wanted in (("code", HOLD), ("name", "hold")):
            if options.get(0, {}).get(field, wanted) != wanted:
                yield Fault(
                    path_of("options", 0, field), f"must be {wanted}: the first option is to do nothing"
                )
        codes = [
            (index, option["code"]) for index, option in options.items() if type(option.get("code")) is int
        ]
        for (_, before), (index, code) in pairwise(codes):
            if code <= before:
                yield Fault(path_of("options", index, "code"), f"must be above the code before it, {before}")
        for field in ("options", "gates"):
            names = {
                path_of(field, index, "name"): item.get("name") for index, item in objects(value.get(field))
            }
            yield from _said_twice(names)
        if isinstance(facts := value.get("state"), list):
            yield from _said_twice({path_of("state", index): fact for index, fact in enumerate(facts)})


def _said_twice(words: dict[str, Any]) -> Iterator[Fault]:
    first: dict[str, str] = {}
    for path, word in words.items():
        if isinstance(word, str) and first.setdefault(word, path) != path:
            yield Fault(path, f"repeats {first[word]}")
