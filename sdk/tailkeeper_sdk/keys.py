"""Addresses and key files, as people give them."""

import json
from pathlib import Path

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadInput

_MAX_KEY_FILE = 4096


def address(text: str) -> Pubkey:
    try:
        return Pubkey.from_string(text.strip())
    except ValueError:
        # It is not repeated: a mistaken paste may be a secret key.
        raise BadInput("that is not a Solana address, which is 32 bytes in base58") from None


def read_keypair(path: Path) -> Keypair:
    """From a file as `solana-keygen` writes it. No error repeats any of its content."""
    try:
        with path.expanduser().open("rb") as file:
            return Keypair.from_bytes(bytes(list(json.loads(file.read(_MAX_KEY_FILE)))))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, RecursionError):
        raise BadInput(
            f"{path} is not a key file: a JSON list of 64 numbers, as solana-keygen writes"
        ) from None
