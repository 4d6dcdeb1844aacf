"""An agent and its caps, in plain words."""

import math

from tailkeeper.companions.wording import duration, percent
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.pump.maths import BPS


def reading(agent: Agent | None) -> list[str]:
    if agent is None:
        return ["It has no agent.json, so no model decides for it and every step holds."]
    when = "after the coin trades" if agent.cadence.on == "trade" else "on a timer"
    return [
        f"It decides {when}, at most once in {duration(agent.cadence.min_secs)}.",
        f"It sees these facts: {', '.join(agent.state)}.",
        f"It holds unless it is at least {agent.confidence:.0%} confident.",
        *(f"It holds when “yes” is over {gate.max:.0%} likely for: {gate.ask}" for gate in agent.gates or ()),
    ]


def worst_case(caps: Caps) -> str:
    week = 1 - (1 - caps.day_bps / BPS) ** 7
    return (
        f"If every choice is bad, the pot can lose {percent(caps.step_bps)} in a step and"
        f" {percent(caps.day_bps)} in a day, which is {math.ceil(round(week * 100, 6))}% in a week."
        " Given time, it can lose all that it is paid. It cannot touch holders' tokens or the payee's share."
    )
