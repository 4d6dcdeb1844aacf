"""rules.json: a table that answers in a model's place."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field

from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.base import MAX_SAFE, File, Name, Part, Version, objects
from tailkeeper_sdk.declarations.catalog import MEASURES
from tailkeeper_sdk.declarations.json_text import Fault, path_of

if TYPE_CHECKING:
    Measure = str
else:
    Measure = Literal[MEASURES]

_Integer = Annotated[int, Field(ge=-MAX_SAFE, le=MAX_SAFE)]


class Bounds(Part):
    """Both ends count as inside. Give one or both."""

    min: _Integer | None = None
    max: _Integer | None = None


Conditions = dict[Measure, Bounds]


def _all_true(conditions: Conditions, numbers: Mapping[str, int]) -> bool:
    for measure, bounds in conditions.items():
        number, least, most = numbers[measure], bounds.min, bounds.max
        if (least is not None and number < least) or (most is not None and number > most):
            return False
    return True


class Rule(Part):
    when: Conditions = Field(description="All must be true. An empty object always is.")
    option: Name
    size: Annotated[int, Field(ge=0, le=9)] | None = Field(
        default=None, description="A level of agent.json's sizes, from 0, which is the default."
    )


class Rules(File):
    """A table that answers in a model's place."""

    filename: ClassVar[str] = "rules.json"
    max_bytes: ClassVar[int] = 16_384

    version: Version
    rules: Annotated[list[Rule], Field(min_length=1, max_length=64)] = Field(
        description="The first that is true decides. If none is, hold."
    )
    gates: Annotated[dict[Name, Conditions], Field(json_schema_extra={"maxProperties": 4})] | None = Field(
        default=None, description="For each of agent.json's gates, when its answer is yes."
    )

    def weights(
        self, agent: Agent, numbers: Mapping[str, int]
    ) -> tuple[dict[str, float], list[float], dict[str, float]]:
        """The table's answer for the options, the sizes and the gates, each as 1 or 0."""
        rule = next((rule for rule in self.rules if _all_true(rule.when, numbers)), None)
        chosen, size = (rule.option, rule.size or 0) if rule else ("hold", 0)
        return (
            {option.name: float(option.name == chosen) for option in agent.options},
            [float(level == size) for level in range(len(agent.sizes or ()))],
            {name: float(_all_true(when, numbers)) for name, when in (self.gates or {}).items()},
        )

    def misfits(self, agent: Agent) -> list[Fault]:
        """Where the table speaks of something that `agent` does not declare, or leaves a gate out."""
        faults = []
        for index, rule in enumerate(self.rules):
            if rule.option not in (option.name for option in agent.options):
                faults.append(Fault(path_of("rules", index, "option"), "is not an option of agent.json"))
            if (rule.size or 0) >= len(agent.sizes or [""]):
                faults.append(Fault(path_of("rules", index, "size"), "is not a level of agent.json's sizes"))
        asked, answered = {gate.name for gate in agent.gates or ()}, set(self.gates or ())
        faults += [Fault(path_of("gates", name), "is not a gate of agent.json") for name in answered - asked]
        faults += [
            Fault(path_of("gates", name), "is required: agent.json asks it") for name in asked - answered
        ]
        for path, measure, _ in _conditions(self.normal_form()):
            if (fact := measure.partition(".")[0]) not in agent.state:
                faults.append(Fault(path, f"needs {fact} in agent.json's state"))
        return sorted(faults)

    @classmethod
    def _relations(cls, value: dict[str, Any]) -> Iterator[Fault]:
        for path, _, bounds in _conditions(value):
            least, most = bounds.get("min"), bounds.get("max")
            if least is None and most is None:
                yield Fault(path, "needs min, max or both")
            elif isinstance(least, int) and isinstance(most, int) and least > most:
                yield Fault(path, "can never be true: min is above max")


def _conditions(value: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The path, the measure and the bounds of each condition that is well enough formed to have them."""
    groups: dict[tuple[str | int, ...], Any] = {
        ("rules", index, "when"): rule.get("when") for index, rule in objects(value.get("rules"))
    }
    if isinstance(gates := value.get("gates"), dict):
        groups |= {("gates", name): conditions for name, conditions in gates.items()}
    for at, conditions in groups.items():
        for measure, bounds in conditions.items() if isinstance(conditions, dict) else ():
            if isinstance(bounds, dict):
                yield path_of(*at, measure), measure, bounds
