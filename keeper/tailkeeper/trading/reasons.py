"""Every reason for which an agent wallet does not sign. A member's name, in lower case, is its code."""

from enum import Enum

from tailkeeper_sdk.errors import TailkeeperError


class Reason(Enum):
    # Switches
    TRADING_OFF = "the operator has not set TAILKEEPER_TRADING=live"
    SIGNING_OFF = "the operator has not set TAILKEEPER_ONCHAIN_SIGNING=1"
    MAINNET_OFF = "this is mainnet, and the operator has not set TAILKEEPER_ALLOW_MAINNET_SIGNING=1"
    NO_KEYSTORE_KEY = "this is mainnet, and the operator has not set TAILKEEPER_KEYSTORE_KEY"
    KEYSTORE = "the wallet's key cannot be read: check TAILKEEPER_KEYSTORE_KEY, or restore its file"
    SELL_ONLY = "the operator allows sales only"
    NOT_ARMED = "the desk is not armed"
    NO_DESK = "the coin has no open desk"

    # Limits
    RESERVE = "the wallet has too little trading SOL above its reserve"
    POSITIONS = "the desk holds as many positions as it may"
    ALREADY_HELD = "the desk already holds this coin"
    DAY_LIMIT = "the desk has bought all that it may in 24 hours"
    LOSS_LIMIT = "the desk has reached its loss limit, and buys nothing for 24 hours"
    COIN_LIMIT = "all desks together have put as much into this coin as they may"
    FAILING = "five buys in a row have failed, so the desk buys nothing for an hour"
    BUSY = "another transaction of this wallet is still in flight"

    # The coin and the chain
    STALE_CALL = "the call is over a minute old"
    PRICE_MOVED = "the price has risen by more than the slippage since the call"
    UNSUPPORTED_COIN = "only ordinary coins on a curve that is quoted in SOL are bought"
    UNREADABLE = "the chain could not be read"
    UNBALANCED = "the wallet holds less than its ledger says"
    FAILED = "the transaction failed on chain"
    EXPIRED = "the transaction never landed"

    # The guard
    MALFORMED = "the message is malformed, or of a version that the guard does not read"
    LOOKUP_TABLE = "the message uses a lookup table"
    FEE_PAYER = "the wallet is not the fee payer"
    EXTRA_SIGNER = "the wallet is not the only signer"
    PRIORITY_FEE = "the priority fee is over its cap"
    SYSTEM_PROGRAM = "a trade calls the system program"
    UNKNOWN_PROGRAM = "the message calls a program that is not allowed"
    UNKNOWN_INSTRUCTION = "the message holds an instruction that is not allowed"
    WRONG_MINT = "an instruction is for another coin"
    WRONG_ACCOUNT = "an instruction has an account that is not the expected one"
    CLOSE_ELSEWHERE = "a token account is closed to another wallet"
    WRONG_AMOUNT = "the trade is not for the intended amount"
    LOOSE_SLIPPAGE = "the trade accepts a worse price than intended"
    TRADE_COUNT = "the message does not hold exactly the intended trade"
    WRONG_PAYOUT = "a withdrawal is not exactly the intended transfer to the dev"

    # The simulation
    SIMULATION_FAILED = "the transaction fails in simulation"
    SIMULATION_INCOMPLETE = "the simulation does not show the wallet's accounts"
    SOL_LOSS = "the wallet would lose more SOL than is allowed"
    TOKEN_LOSS = "the wallet would lose tokens that it is not selling or paying out"
    CONTROL_LOST = "the wallet or a token account would get a new owner, delegate or closer"

    # Deposits and withdrawals
    DEPOSIT_FAILED = "the deposit did not go through: check that your wallet holds that much"
    DEPOSIT_UNSEEN = "the deposit has not been seen to land: look at the ledger before you try again"
    NOT_WITHDRAWABLE = "that much cannot be withdrawn now"
    TOO_SMALL = "the amount does not cover the network's fee"
    LEAVES_DUST = "the wallet must keep its rent of 0.00089088 SOL, or be emptied"
    NO_SOL_FOR_FEES = "withdrawing a token needs 0.003 SOL that can be withdrawn too, for its fee and rent"

    @property
    def code(self) -> str:
        return self.name.lower()


class Refused(TailkeeperError):
    """Nothing was sent."""

    def __init__(self, why: Reason) -> None:
        super().__init__(why.value)
        self.why = why
        self.reason = why.code


def refuse(why: Reason | None) -> None:
    """Turns a rule's verdict into an error."""
    if why:
        raise Refused(why)
