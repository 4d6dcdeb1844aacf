"""Recorded pump.fun log frames, from the websocket's bytes to events, beside anchorpy's EventParser.

Each side's figure is its best pass over the frames.
"""

import json
import timeit

from benchmarks.recorded import recorded
from benchmarks.rows import Figure, Row
from benchmarks.stock import ask_peer
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.pump.events import CurveTrade, Event, events_from_logs
from tailkeeper_sdk.rpc.logs import decode_frame


def decode(frames: list[bytes]) -> list[Event]:
    events: list[Event] = []
    for frame in frames:
        notified = decode_frame(frame).params
        if notified and notified.result.value.err is None:
            events += events_from_logs(notified.result.value.logs)
    return events


def rows(quick: bool) -> list[Row | Figure]:
    lines = (recorded() / "feed" / "logs_subscribe_pumpfun.jsonl").read_text().splitlines()
    texts = [raw for line in lines if "logsNotification" in (raw := json.loads(line)["raw"])]
    frames, passes = [text.encode() for text in texts], 15 if quick else 100
    seconds = min(timeit.repeat(lambda: decode(frames), number=1, repeat=passes))
    peer = ask_peer("logs", program=str(PUMP_PROGRAM), frames=texts, passes=passes)
    trades = [event.tokens for event in decode(frames) if isinstance(event, CurveTrade)]
    assert trades == peer["trades"]
    return [Row("logs", len(frames) / seconds, peer["rate"], 15, "frames a second")]
