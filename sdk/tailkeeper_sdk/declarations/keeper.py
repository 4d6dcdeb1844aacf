"""keeper.json: what the script's step needs, and the caps that the companion holds it to."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from pydantic import Field

from tailkeeper_sdk.declarations.base import MAX_SAFE, File, Part, Version
from tailkeeper_sdk.declarations.catalog import max_holders
from tailkeeper_sdk.declarations.json_text import Fault

_Bps = Annotated[int, Field(ge=1, le=10_000)]


class Caps(Part):
    """Basis points of the pot, for its SOL and for its coins separately."""

    step_bps: _Bps = Field(description="The most that one step may spend.")
    day_bps: _Bps = Field(description="The most that any 24 hours may spend.")


class Holdings(Part):
    min_balance: Annotated[int, Field(ge=1, le=MAX_SAFE)] = Field(
        description="In base units. Smaller holders are passed over."
    )
    per_step: Annotated[int, Field(ge=1, le=max_holders(swap_accounts=False))] = Field(
        description="How many holders' token accounts a step gets:"
        " the next ones in address order, round and round."
    )


class StepNeeds(File):
    """What the script's step needs, and the caps that the companion holds it to."""

    filename: ClassVar[str] = "keeper.json"

    version: Version
    state_bytes: Annotated[int, Field(ge=0, le=8192)] = Field(
        description="The script's own bytes, between the state's header and its tail."
    )
    swap_accounts: bool = Field(
        description="Whether the step gets the accounts of a trade on the coin's curve or pool."
    )
    mint_writable: bool = Field(description="Burning needs it.")
    holdings: Holdings | None = None
    caps: Caps

    @classmethod
    def _relations(cls, value: dict[str, Any]) -> Iterator[Fault]:
        match value:
            case {"caps": {"stepBps": int(step), "dayBps": int(day)}} if step > day:
                yield Fault("caps.stepBps", "must not be above caps.dayBps")
        most = max_holders(swap_accounts=True)
        match value:
            case {"swapAccounts": True, "holdings": {"perStep": int(count)}} if count > most:
                yield Fault("holdings.perStep", f"at most {most} fit beside swapAccounts")
