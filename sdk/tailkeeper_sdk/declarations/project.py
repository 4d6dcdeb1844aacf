"""The declarations of one script, read and checked together."""

from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.base import File
from tailkeeper_sdk.declarations.json_text import Fault, Invalid
from tailkeeper_sdk.declarations.keeper import StepNeeds
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.errors import BadInput

F = TypeVar("F", bound=File)
KINDS: tuple[type[File], ...] = (Agent, StepNeeds, Rules)


class InvalidProject(BadInput):
    def __init__(self, refusals: list[Invalid]) -> None:
        super().__init__("\n".join(map(str, refusals)))
        self.refusals = refusals


class Declarations(NamedTuple):
    needs: StepNeeds
    agent: Agent | None
    """None for a script that no model drives, which always holds."""
    rules: Rules | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises `InvalidProject` with every fault of every file."""
        refusals: list[Invalid] = []

        def read(kind: type[F], why_needed: str | None = None) -> F | None:
            try:
                if (folder / kind.filename).exists():
                    return kind.read(folder / kind.filename)
                if why_needed:
                    raise Invalid(kind.filename, [Fault("", f"is missing: {why_needed}")])
            except Invalid as refusal:
                refusals.append(refusal)
            return None

        agent = read(
            Agent, "rules.json answers its questions" if (folder / Rules.filename).exists() else None
        )
        needs, rules = read(StepNeeds, "it says what the step needs"), read(Rules)
        if agent and rules and (misfits := rules.misfits(agent)):
            refusals.append(Invalid(Rules.filename, misfits))
        if refusals or needs is None:
            raise InvalidProject(refusals)
        return cls(needs, agent, rules)


def read_path(path: Path) -> list[File]:
    """Of a folder, or of one file, which is taken for agent.json unless its name says otherwise."""
    if path.is_dir():
        needs, agent, rules = Declarations.read(path)
        return [file for file in (agent, needs, rules) if file]
    kind = next((kind for kind in KINDS if kind.filename.removesuffix(".json") in path.name.lower()), Agent)
    try:
        file = kind.read(path)
        beside = path.with_name(Agent.filename)
        if isinstance(file, Rules) and beside.exists() and (misfits := file.misfits(Agent.read(beside))):
            raise Invalid(Rules.filename, misfits)
    except Invalid as refusal:
        raise InvalidProject([refusal]) from None
    return [file]
