"""The compiled programs that ship with Tailkeeper, built for the addresses that the local chain uses."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from solders.pubkey import Pubkey

FOLDER = Path(__file__).parent
WORKSPACE = FOLDER / "workspace"
"""Cargo.toml, Cargo.lock, and the crates' sources under programs/."""


class Program:
    def __init__(self, name: str) -> None:
        self.name = name
        self.source = WORKSPACE / "programs" / name
        self.idl_path = FOLDER / f"{name}.json"
        self.legacy_idl_path = FOLDER / f"{name}.legacy.json"  # the format that anchorpy reads

    @cached_property
    def idl(self) -> dict[str, Any]:
        idl: dict[str, Any] = json.loads(self.idl_path.read_bytes())
        return idl

    @cached_property
    def id(self) -> Pubkey:
        return Pubkey.from_string(self.idl["address"])

    @cached_property
    def binary(self) -> bytes:
        return (FOLDER / f"{self.name}.so").read_bytes()


COMPANION = Program("companion")
STARTER = Program("starter")
REWARDER = Program("rewarder")
HARVESTER = Program("harvester")
EXAMPLES = (STARTER, REWARDER, HARVESTER)
