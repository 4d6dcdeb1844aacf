"""The sentence that tells what a step did, from what the chain shows and not what the option promises."""

from tailkeeper.companions.wording import percent, sol, tokens
from tailkeeper_sdk.companion.addresses import CoinAddresses
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.decisions.verdict import Outcome
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.pump.events import CurveTrade, PoolTrade, events_from_transaction
from tailkeeper_sdk.rpc import Transaction
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM

_BURN, _BURN_CHECKED = b"\x08", b"\x0f"


def choice(agent: Agent, outcome: Outcome) -> str:
    option = agent.option(outcome.option)
    size = f" ({agent.sizes[outcome.size]})" if agent.sizes else ""
    name = option.name if option else f"option {outcome.option}"
    return f"Chose {name}{size}, {percent(outcome.confidence_bps or 0)} confident"


def deeds(step: Transaction, receipt: Receipt, coin: CoinAddresses) -> str:
    trades = [
        event
        for event in events_from_transaction(step)
        if isinstance(event, CurveTrade | PoolTrade) and event.user == str(coin.pot)
    ]
    done = [
        f"{'bought' if trade.is_buy else 'sold'} {tokens(trade.tokens)} for {sol(trade.sol)}"
        for trade in trades
    ]
    if burned := _burned(step, str(coin.pot_coin)):
        done.append(f"burned {tokens(burned)}")
    traded = sum(trade.tokens if trade.is_buy else -trade.tokens for trade in trades)
    if (given := receipt.before.coin + traded - burned - receipt.after.coin) > 0:
        done.append(f"gave away {tokens(given)}")
    if not trades and (paid := receipt.fall.sol - receipt.bill):
        done.append(f"paid out {sol(paid)}")
    return f"{' and '.join(done) or 'the script moved nothing'}, leaving {sol(receipt.after.sol)} in the pot"


def _burned(step: Transaction, account: str) -> int:
    return sum(
        int.from_bytes(call.data[1:9], "little")
        for call in step.invocations(str(TOKEN_2022_PROGRAM))
        if call.data[:1] in (_BURN, _BURN_CHECKED) and call.accounts[0] == account
    )
