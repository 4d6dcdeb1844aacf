from typing import Literal

from pydantic import Field, SecretStr, field_validator
from solders.pubkey import Pubkey

from tailkeeper.chain import require_url
from tailkeeper.settings import Settings
from tailkeeper_sdk.errors import BadInput


class OperatorSettings(Settings):
    program: str = ""
    """The address of your companion program. `init` chooses it."""
    log_format: Literal["text", "json"] = "text"
    """`json` writes one object a line."""
    alert_url: SecretStr = SecretStr("")
    """A webhook that is posted each alert. Empty means that alerts are only logged."""
    low_balance_sol: float = Field(0.1, ge=0)
    """The fee payer's balance under which an alert is raised."""
    low_disk_gb: float = Field(2, ge=0)
    """The free space in the data folder under which an alert is raised."""
    archive_days: float = Field(14, gt=0)
    """Decision records that are older move from the database to compressed files."""
    keep_calls_days: float = Field(180, ge=30)
    """Desks' calls that are older are deleted. Each desk's totals stay."""

    @field_validator("program")
    @classmethod
    def _address(cls, text: str) -> str:
        try:
            return text and str(Pubkey.from_string(text))
        except ValueError:
            raise ValueError("must be a Solana address") from None

    @field_validator("alert_url")
    @classmethod
    def _webhook(cls, url: SecretStr) -> SecretStr:
        return url and require_url(url, "http")

    @property
    def program_id(self) -> Pubkey:
        if not self.program:
            raise BadInput(
                "TAILKEEPER_PROGRAM is not set: name the folder that `tailkeeper init` made,"
                " with --data or TAILKEEPER_DATA"
            )
        return Pubkey.from_string(self.program)
