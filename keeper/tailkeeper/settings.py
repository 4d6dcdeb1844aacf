"""The base of every group of settings: each field is read from `TAILKEEPER_<FIELD>`."""

from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tailkeeper_sdk.errors import BadInput

PREFIX = "TAILKEEPER_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, allow_inf_nan=False)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """From the environment, under `overrides`. An error names the setting and never its value."""
        try:
            return cls(**overrides)
        except ValidationError as error:
            faults = (
                f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" if fault["loc"] else fault["msg"]
                for fault in error.errors()
            )
            raise BadInput("; ".join(faults)) from None
