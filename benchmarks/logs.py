"""Recorded pump.fun log frames, from the websocket's bytes to events, beside anchorpy's EventParser."""

import json
import time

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
    frames, least_s = [text.encode() for text in texts], 0.5 if quick else 3
    passes, began = 0, time.process_time()
    while (seconds := time.process_time() - began) < least_s:
        events, passes = decode(frames), passes + 1
    peer = ask_peer("logs", program=str(PUMP_PROGRAM), frames=texts, seconds=least_s)
    trades = [event.tokens for event in events if isinstance(event, CurveTrade)]
    assert trades == peer["trades"]
    return [Row("logs", passes * len(frames) / seconds, peer["rate"], 15, "frames a CPU second")]
