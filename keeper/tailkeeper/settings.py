"""The base of every group of settings. A field is `TAILKEEPER_<FIELD>`, and its docstring is its manual."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, get_args

from pydantic import SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tailkeeper_sdk.errors import BadInput

PREFIX = "TAILKEEPER_"

# Not put in the environment, where every program that we start would see the secrets.
_from_file: dict[str, str] = {}


def variable(field: str) -> str:
    return PREFIX + field.upper()


@contextmanager
def beneath_environment(values: Mapping[str, str]) -> Iterator[None]:
    """While the block runs, these values, by variable, count wherever the environment has none."""
    _from_file.update(values)
    try:
        yield
    finally:
        _from_file.clear()


def given() -> dict[str, str]:
    """Every setting that the operator has set, by variable."""
    shell = {name.upper(): value for name, value in os.environ.items() if name.upper().startswith(PREFIX)}
    return _from_file | shell


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """`overrides`, then the environment, then the file. An error names a setting, never its value."""
        found = given()
        values: dict[str, Any] = {
            name: found[variable(name)] for name in cls.model_fields if variable(name) in found
        }
        try:
            return cls(**values | overrides)
        except ValidationError as error:
            faults = (
                (f"{variable(str(fault['loc'][0]))}: " if fault["loc"] else "")
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            )
            raise BadInput("; ".join(faults)) from None

    @field_validator("*", mode="before")
    @classmethod
    def _empty_is_unset(cls, value: object, info: ValidationInfo) -> object:
        """Where a setting is optional and cannot be empty text."""
        kinds = get_args(cls.model_fields[str(info.field_name)].annotation)
        return None if value == "" and type(None) in kinds and not {str, SecretStr} & set(kinds) else value
