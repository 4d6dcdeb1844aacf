import copy
import json
from pathlib import Path

from tailkeeper_sdk.declarations.agent import Agent

ROOT = Path(__file__).parents[2]
STARTER = ROOT / "programs" / "starter"


def starter(filename="agent.json"):
    return json.loads((STARTER / filename).read_text())


def changed(value, path, new):
    value = copy.deepcopy(value)
    holder = value
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = new
    return value


def options(count):
    return [{"code": code, "name": f"o{code}" if code else "hold", "about": "x"} for code in range(count)]


def gates(count, limit=0.5):
    return [{"name": f"g{number}", "ask": "Is it so?", "max": limit} for number in range(count)]


def agent(**fields):
    return Agent.from_value(starter() | fields)
