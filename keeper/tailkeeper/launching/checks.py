"""What a launcher typed, made ready for the chain or refused."""

import re
import unicodedata

from solders.pubkey import Pubkey

from tailkeeper.market.names import is_offensive
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.pump.curve import MAX_NAME_BYTES
from tailkeeper_sdk.replies.launches import MAX_IMAGE_BYTES

# SVG is left out because it can carry script.
_IMAGE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP", re.DOTALL)


def name_and_ticker(name: str, ticker: str) -> tuple[str, str]:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    ticker = ticker.strip().removeprefix("$")
    if not name.isprintable():
        raise BadInput("the name has a control or invisible character")
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise BadInput(f"a name has 1 to {MAX_NAME_BYTES} bytes, and this one has {len(name.encode())}")
    if not re.fullmatch("[A-Za-z0-9]{1,10}", ticker):
        raise BadInput("a ticker is 1 to 10 letters (A to Z) or digits")
    screen(name, ticker)
    return name, ticker.upper()


def screen(name: str, ticker: str) -> None:
    if is_offensive(ticker, name):
        raise BadInput("this keeper does not show coins with that name or ticker")


def metadata_uri(uri: str) -> str:
    if not re.fullmatch(r"(https|ipfs|ar)://[!-~]+", uri):
        raise BadInput("a metadata address starts with https://, ipfs:// or ar://, and has no spaces")
    return uri


def image(data: bytes | None) -> bytes:
    if not data:
        raise BadInput("give an image, or the address of metadata that is ready")
    if len(data) > MAX_IMAGE_BYTES:
        raise BadInput(f"an image has at most {MAX_IMAGE_BYTES:,} bytes, and this one has {len(data):,}")
    if not _IMAGE.match(data):
        raise BadInput("the image must be a PNG, JPEG, GIF or WebP file")
    return data


def payee(address: Pubkey, owner: str | None) -> None:
    """`owner` is that of the account at `address`, if there is one."""
    if address == Pubkey.default() or owner not in (None, str(Pubkey.default())):
        raise BadInput("the payee must be a wallet: that address is a program, a mint or a token account")
