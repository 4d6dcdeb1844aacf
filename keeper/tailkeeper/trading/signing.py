"""The only place where an agent wallet signs: after the switches, a guard and a simulation."""

import logging
from typing import NamedTuple

from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tailkeeper.keystore import Keystore, KeystoreError
from tailkeeper.trading import guard, payout, simulation
from tailkeeper.trading.build import Budget
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.limits import OVERHEAD
from tailkeeper.trading.payout import Asset
from tailkeeper.trading.reasons import Reason, Refused, refuse
from tailkeeper.trading.simulation import Allowance, Seen
from tailkeeper.trading.switches import Switches
from tailkeeper.trading.wallet import Wallet
from tailkeeper.trading.withdrawals import TOKEN_COST
from tailkeeper_sdk.rpc import Rpc, Signed, TransactionFailed
from tailkeeper_sdk.tokens import ata

log = logging.getLogger(__name__)


class Cleared(NamedTuple):
    signed: Signed
    slot: int


class Signer:
    def __init__(self, keystore: Keystore, rpc: Rpc, switches: Switches) -> None:
        self.switches = switches
        self._keystore = keystore
        self._rpc = rpc

    def require_able(self, wallet: Wallet) -> None:
        self._key(wallet)

    async def trade(
        self,
        wallet: Wallet,
        intent: Intent,
        instructions: list[Instruction],
        budget: Budget,
        seen: Seen | None = None,
    ) -> Cleared:
        key = self._key(wallet)
        message = budget.message(instructions, key.pubkey())
        refuse(guard.check(message, intent))
        if intent.side == "buy":
            allowance = Allowance(key.pubkey(), intent.amount + OVERHEAD, {}, wallet.balance)
        else:
            allowance = Allowance(key.pubkey(), OVERHEAD, {intent.token_account: intent.amount})
        return await self._sign(wallet, key, message, allowance, budget, seen)

    async def withdrawal(
        self,
        wallet: Wallet,
        amount: int,
        token: Asset | None,
        instructions: list[Instruction],
        budget: Budget,
    ) -> Cleared:
        """`amount` is all that leaves. The caller has no say in who receives it."""
        key = self._key(wallet)
        own, dev = key.pubkey(), Pubkey.from_string(wallet.dev)
        message = budget.message(instructions, own)
        refuse(
            payout.check(message, payout.Payout(own, dev, amount if token else amount - budget.fee, token))
        )
        tokens = {ata(own, token.mint, token.program): amount} if token else {}
        allowance = Allowance(own, TOKEN_COST if token else amount, tokens, wallet.balance)
        return await self._sign(wallet, key, message, allowance, budget)

    async def _sign(
        self,
        wallet: Wallet,
        key: Keypair,
        message: Message,
        allowance: Allowance,
        budget: Budget,
        seen: Seen | None = None,
    ) -> Cleared:
        rehearsal = await simulation.rehearse(self._rpc, message, seen or Seen(wallet.slot, {}))
        if err := rehearsal.outcome.err:
            cause = TransactionFailed(err, rehearsal.outcome.logs or ())
            log.warning("in a simulation for the wallet of %s, %s", wallet.desk, cause)
        refuse(simulation.check(rehearsal, allowance))
        transaction = Transaction([key], message, message.recent_blockhash)
        signed = Signed(str(transaction.signatures[0]), bytes(transaction), budget.terms.last_valid_height)
        return Cleared(signed, rehearsal.slot)

    def _key(self, wallet: Wallet) -> Keypair:
        refuse(self.switches.against_signing())
        try:
            key = self._keystore.keypair(wallet.desk)
            if str(key.pubkey()) != wallet.address:
                raise KeystoreError(f"the keystore holds another wallet for {wallet.desk}: restore a backup")
        except KeystoreError as error:
            log.error("%s", error)  # it names the operator's files, so the public gets only the reason
            raise Refused(Reason.KEYSTORE) from None
        return key
