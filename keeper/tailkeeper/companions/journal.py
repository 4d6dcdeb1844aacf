"""The sentence that tells what a step did."""

from collections.abc import Sequence

from tailkeeper.companions.wording import percent, sol, tokens
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.decisions.verdict import Outcome
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.pump.events import CurveTrade, PoolTrade


def sentence(
    agent: Agent, outcome: Outcome, receipt: Receipt | None, trades: Sequence[CurveTrade | PoolTrade]
) -> str:
    """From what the chain shows, not from what the option promises. `trades` are the pot's own."""
    option = agent.option(outcome.option)
    size = f" ({agent.sizes[outcome.size]})" if agent.sizes else ""
    name = option.name if option else f"option {outcome.option}"
    choice = f"Chose {name}{size}, {percent(outcome.confidence_bps or 0)} confident"
    if receipt is None:
        return f"{choice}."
    deeds = [
        f"{'bought' if trade.is_buy else 'sold'} {tokens(trade.tokens)} for {sol(trade.sol)}"
        for trade in trades
    ]
    traded = sum(trade.tokens if trade.is_buy else -trade.tokens for trade in trades)
    if (gone := receipt.before.coin + traded - receipt.after.coin) > 0:
        deeds.append(f"burned or gave away {tokens(gone)}")
    if not trades and (paid := receipt.fall.sol - receipt.bill):
        deeds.append(f"paid out {sol(paid)}")
    done = " and ".join(deeds) or "the script moved nothing"
    return f"{choice}: {done}, leaving {sol(receipt.after.sol)} in the pot."
