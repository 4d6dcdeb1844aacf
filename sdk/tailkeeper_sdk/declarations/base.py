"""What the three files share: how one is read, refused and hashed."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import rfc8785
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from pydantic.alias_generators import to_camel

from tailkeeper_sdk.declarations import json_text
from tailkeeper_sdk.declarations.json_text import Fault, Invalid, path_of

# The largest integer that every JSON reader holds exactly.
MAX_SAFE = 2**53 - 1

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=24)]
Version = Annotated[int, Field(ge=1, le=1, description="The version of this file's format.")]

_PLAINER = {
    "missing": "is required",
    "extra_forbidden": "is not a field of this file",
    "model_type": "must be an object",
    "dict_type": "must be an object",
    "string_pattern_mismatch": "must be a lower-case letter, then lower-case letters, digits or _",
}


class Part(BaseModel):
    # Descriptions are given to `Field`: reading them from docstrings would take a fifth of `check`'s time.
    model_config = ConfigDict(
        strict=True,
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        allow_inf_nan=False,
        defer_build=True,
    )


class File(Part):
    """Make one with `read`, `parse` or `from_value`, which check the rules between fields too."""

    filename: ClassVar[str]
    max_bytes: ClassVar[int] = 4096

    @classmethod
    def read(cls, path: Path) -> Self:
        # Room for a byte-order mark and CRLF, and no more: the file may be huge.
        most = 2 * cls.max_bytes + 3
        try:
            with path.open("rb") as file:
                raw = file.read(most + 1)
        except OSError as error:
            raise Invalid(str(path), [Fault("", f"cannot be read: {error.strerror}")]) from None
        if len(raw) > most:
            raise Invalid(cls.filename, [Fault("", f"is over {cls.max_bytes:,} bytes")])
        return cls.parse(raw)

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        value, repeats = json_text.parse(cls.filename, raw, cls.max_bytes)
        return cls.from_value(value, *repeats)

    @classmethod
    def from_value(cls, value: Any, *known: Fault) -> Self:
        faults = [*known, *(cls._relations(value) if isinstance(value, dict) else ())]
        try:
            parsed = cls.model_validate(value)
        except ValidationError as error:
            for fault in error.errors():
                message = _PLAINER.get(fault["type"], fault["msg"].replace(" after validation", ""))
                faults.append(Fault(path_of(*(step for step in fault["loc"] if step != "[key]")), message))
        if faults:
            raise Invalid(cls.filename, sorted(faults))
        return parsed

    @classmethod
    def _relations(cls, value: dict[str, Any]) -> Iterator[Fault]:
        """Faults between fields. They are sought in the raw value, so that no other fault hides them."""
        yield from ()

    def normal_form(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)

    def digest(self) -> bytes:
        """The hash that an approval binds."""
        return hashlib.sha256(rfc8785.dumps(self.normal_form())).digest()


def objects(value: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects, with their places, in what should be a list of them."""
    for index, item in enumerate(value if isinstance(value, list) else ()):
        if isinstance(item, dict):
            yield index, item
