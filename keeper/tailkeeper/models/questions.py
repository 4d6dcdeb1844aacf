"""The words that every kind of model is given."""

from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.declarations.agent import Agent

WHICH_OPTION = "Which action do the standing orders call for now?"
WHICH_SIZE = "If the agent acts now, how large should the action be?"


def briefing(agent: Agent, state: State) -> str:
    """The same for all of a decision's questions, so that a server can reuse its work on it."""
    facts = [
        f"- {name}: {fact.words} ({', '.join(f'{key} {value}' for key, value in fact.numbers.items())})"
        for name, fact in state.items()
        if fact
    ]
    role = "You decide for an agent that spends a coin's creator fees."
    return "\n".join([role, f"Standing orders: {agent.instruction}", "Facts:", *facts])
