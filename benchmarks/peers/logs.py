"""Decodes log frames with solders' message parser and anchorpy's EventParser."""

import json
import sys
import timeit
from pathlib import Path

from anchorpy import Coder, EventParser, Idl
from solders.pubkey import Pubkey
from solders.rpc.responses import parse_websocket_message

task = json.load(sys.stdin)
idl = Idl.from_json(Path(__file__).with_name("pump.json").read_text())
parser = EventParser(Pubkey.from_string(task["program"]), Coder(idl))


def decode(frames):
    events = []
    for frame in frames:
        logs = parse_websocket_message(frame)[0].result.value
        if logs.err is None:
            parser.parse_logs(logs.logs, events.append)
    return events


seconds = min(timeit.repeat(lambda: decode(task["frames"]), number=1, repeat=task["passes"]))
trades = [event.data.tokens for event in decode(task["frames"]) if event.name == "TradeEvent"]
json.dump({"rate": len(task["frames"]) / seconds, "trades": trades}, sys.stdout)
