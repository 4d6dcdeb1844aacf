from pydantic import Field

from tailkeeper.settings import Settings
from tailkeeper_sdk.toolchain.sandbox import Limits

_USUAL = Limits()


class WorkshopSettings(Settings):
    workshop_max_open: int = Field(default=100, ge=0)
    """How many submissions may wait for a build or for the admin. 0 closes the Workshop."""
    workshop_max_each: int = Field(default=5, ge=1)
    """How many of those may come from one wallet or one network."""
    workshop_build_s: float = Field(default=_USUAL.seconds, gt=0, le=1800)
    """How long one build may take."""
    workshop_memory_mib: int = Field(default=_USUAL.memory_mib, ge=2048)
    """How much memory each process of a build may reserve."""

    @property
    def limits(self) -> Limits:
        return Limits(seconds=self.workshop_build_s, memory_mib=self.workshop_memory_mib)
