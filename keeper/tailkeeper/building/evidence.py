"""What a script's binary was seen to do. SOL is in lamports, and the coin in base units."""

from typing import Literal, get_args

from msgspec import Struct

from tailkeeper.companions.wording import sol, tokens
from tailkeeper_sdk.companion.caps import Amounts
from tailkeeper_sdk.companion.errors import Refusal

Venue = Literal["curve", "pool"]
Case = Literal["option", "unknown", "missing", "late", "void", "spent", "replayed", "stranger", "uncapped"]
FaultKind = Literal[
    "cannot_launch",
    "ignored_option",
    "undeclared_code",
    "hold_spends",
    "over_caps",
    "refused",
    "unguarded_decide",
]
NoteKind = Literal["ignored_size", "state_only", "size_order", "pays_out"]

CASES: dict[Case, str] = {
    "option": "a declared option at a declared size",
    "unknown": "a code or a size that agent.json does not declare",
    "missing": "no decision",
    "late": "a decision that arrives after its time",
    "void": "a decision whose time passes before its step",
    "spent": "a decision that a step has spent",
    "replayed": "a spent decision that is sent again",
    "stranger": "a decision that another key signed",
    "uncapped": "an option repeated, with only the script's own caps to stop it",
}


class Deeds(Struct, frozen=True, omit_defaults=True):
    """What a step did besides paying its bill."""

    bought: int = 0
    cost: int = 0  # fees included
    sold: int = 0
    proceeds: int = 0  # after fees
    burned: int = 0
    given: int = 0  # to the holders that it was passed
    paid: Amounts = Amounts()  # whatever else left the pot
    wrote_state: bool = False

    @property
    def moved(self) -> bool:
        return any((self.bought, self.sold, self.burned, self.given, *self.paid))

    @property
    def outlay(self) -> Amounts:
        """All that left the pot, whatever came in."""
        return Amounts(self.cost + self.paid.sol, self.sold + self.burned + self.given + self.paid.coin)

    def in_words(self) -> str:
        told = {
            f"bought {tokens(self.bought)} for {sol(self.cost)}": self.bought,
            f"sold {tokens(self.sold)} for {sol(self.proceeds)}": self.sold,
            f"burned {tokens(self.burned)}": self.burned,
            f"gave holders {tokens(self.given)}": self.given,
            f"paid out {sol(self.paid.sol)}": self.paid.sol,
            f"paid out {tokens(self.paid.coin)}": self.paid.coin,
            "wrote its state": self.wrote_state,
        }
        return ", ".join(words for words, amount in told.items() if amount) or "nothing"


class Stepped(Struct, frozen=True, kw_only=True):
    refusal: Refusal | None
    """If there is one, the step changed nothing."""
    deeds: Deeds
    bill: int
    fall: Amounts
    """What counts against the caps, the bill included."""
    allowance: Amounts
    """What keeper.json's caps allowed."""
    step_units: int


class Trial(Stepped, frozen=True, kw_only=True):
    """A decision, or the lack of one, and the step that followed."""

    case: Case
    venue: Venue
    option: int
    size: int
    after: int | None = None
    """The option that was spent first, because this one moves nothing on a new coin."""
    decide_refusal: Refusal | None = None
    decide_units: int | None = None


class Finding(Struct, frozen=True):
    kind: FaultKind | NoteKind
    option: int | None
    message: str

    @property
    def is_fault(self) -> bool:
        return self.kind in get_args(FaultKind)


class Evidence(Struct, frozen=True):
    binary_hash: str
    launch_refusal: Refusal | None
    """If there is one, nothing could be tried."""
    trials: list[Trial]
    findings: list[Finding]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_fault]

    def of(self, code: int) -> list[Trial]:
        """A declared option's trials."""
        return [trial for trial in self.trials if trial.case == "option" and trial.option == code]
