"""Drives the hostile script, which holds the pot's signature and does whatever it is told."""

import struct

from solders.instruction import AccountMeta, Instruction
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk import tokens
from tailkeeper_sdk.anchor import discriminator
from tailkeeper_sdk.companion.step import STEP, step_accounts
from tailkeeper_sdk.tokens import ATA_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL
from tests.programs.svm import compiled, pay
from tests.programs.world import BILL, PROGRAM, SOL, TREASURY

PLAN_AT, PLAN_BYTES = 80, 1024
TAIL_AT = PLAN_AT + PLAN_BYTES
STATE = 2  # its index among the script's accounts


def write(at, data):
    """A move that writes to the script's state."""
    return struct.pack("<BBHI", 1, STATE, at, len(data)) + data


def resize(length):
    return struct.pack("<BBH", 2, STATE, length)


CLEAR = write(TAIL_AT, b"\0")


def token_call(program, data, *accounts, owner):
    return Instruction(program, data, [*map(tokens.writable, accounts), AccountMeta(owner, True, False)])


def script_call(coin, pot, mint):
    """`companion_step`, without the companion, naming the stranger as the agent key."""
    at = coin.at
    accounts = [
        pot,
        tokens.readonly(mint),
        *map(tokens.writable, (at.state, at.pot_coin, at.pot_wsol, TREASURY)),
    ]
    data = discriminator("global:companion_step") + bytes(coin.world.stranger) + bytes(66)
    return Instruction(coin.script, data, accounts + [tokens.readonly(SYSTEM_PROGRAM)] * 5)


class Puppet:
    """A coin whose pot holds 2 SOL and a million coins."""

    def __init__(self, world, **terms):
        self.world = world
        script = world.approve(world.key("puppet"), compiled("puppet"), state_bytes=PLAN_BYTES, **terms)
        self.coin = world.launch(script)
        self.at, self.mint = self.coin.at, self.coin.mint
        self.coin.buy(10 * SOL)
        self.coin.give_pot(10**12)
        self.thief, self.thiefs_coins = world.whale, self.coin.account_of(world.whale)

    def take(self, lamports):
        return pay(self.at.pot, self.thief, lamports)

    def bill(self, lamports=BILL):
        return pay(self.at.pot, TREASURY, lamports)

    def burn(self, coins):
        data = b"\x08" + coins.to_bytes(8, "little")
        return token_call(TOKEN_2022_PROGRAM, data, self.at.pot_coin, self.mint, owner=self.at.pot)

    def spend(self, *moves):
        """Does that with a fresh decision, and otherwise behaves."""
        self.coin.decide()
        return self.run(self.bill(), *moves, CLEAR)

    def run(self, *moves, sender=None):
        """One step, in which the script makes these moves and no others."""
        at = self.at
        order = [at.pot, self.mint, at.state, at.pot_coin, at.pot_wsol, TREASURY, WSOL]
        order += [SYSTEM_PROGRAM, TOKEN_PROGRAM, TOKEN_2022_PROGRAM, ATA_PROGRAM]
        calls = [move for move in moves if isinstance(move, Instruction)]
        named = [tokens.writable(self.thief)]
        named += [meta for call in calls for meta in (*call.accounts, tokens.readonly(call.program_id))]
        extra = {meta.pubkey: meta.is_writable for meta in named if meta.pubkey not in order}
        order += extra

        def encode(move):
            if isinstance(move, bytes):
                return move
            metas = [bytes([order.index(m.pubkey), m.is_signer, m.is_writable]) for m in move.accounts]
            head = struct.pack("<BBI", 0, order.index(move.program_id), len(metas))
            return head + b"".join(metas) + struct.pack("<I", len(move.data)) + move.data

        self._plan(struct.pack("<BI", 1, len(moves)) + b"".join(map(encode, moves)))
        accounts = step_accounts(
            PROGRAM, sender or self.world.keeper, self.mint, self.coin.script, mint_writable=True
        )
        accounts += [AccountMeta(address, False, writable) for address, writable in extra.items()]
        try:
            return self.coin.step(Instruction(PROGRAM, STEP + bytes([len(extra)]), accounts))
        finally:
            self._plan(b"")

    def _plan(self, plan):
        self.forge(PLAN_AT, plan.ljust(PLAN_BYTES, b"\0"))

    def forge(self, at, data):
        """What a script could do to its state with an instruction of its own, between steps."""
        state = self.world.data(self.at.state)
        self.world.write(self.at.state, state[:at] + data + state[at + len(data) :])
