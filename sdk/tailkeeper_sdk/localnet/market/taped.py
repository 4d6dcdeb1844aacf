"""A tape as a market's script. Each of its coins gets a local mint."""

from collections.abc import Iterator

from tailkeeper_sdk.localnet.market.cues import GRADUATION_CAP, Cue, Launch, Move
from tailkeeper_sdk.pump.curve import MAX_NAME_BYTES, MAX_SYMBOL_BYTES
from tailkeeper_sdk.pump.maths import SUPPLY
from tailkeeper_sdk.tape import Graduated, Launched, Priced, Tape


def taped(tape: Tape, after: float) -> Iterator[Cue]:
    """In time order, from just after `after`."""
    start = tape.start
    for event in tape:
        if (at := event.at - start) <= after:
            continue
        if isinstance(event, Priced):
            yield Move(at, event.mint, min(event.virtual_sol * SUPPLY / event.virtual_tokens, GRADUATION_CAP))
        elif isinstance(event, Graduated):
            yield Move(at, event.mint, GRADUATION_CAP)
        elif isinstance(event, Launched):
            symbol = _cut(event.symbol or event.mint[:6].upper(), MAX_SYMBOL_BYTES)
            name = _cut(event.name or f"Taped {event.mint[:6]}", MAX_NAME_BYTES)
            yield Launch(at, event.mint, name, symbol, event.creator or event.mint, 0)


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
