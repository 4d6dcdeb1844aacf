import struct
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solders.address_lookup_table_account import AddressLookupTableAccount
from solders.compute_budget import request_heap_frame, set_compute_unit_price
from solders.instruction import AccountMeta, CompiledInstruction, Instruction
from solders.message import Message, MessageV0
from solders.system_program import assign, transfer

from tailkeeper.trading import build, guard, payout
from tailkeeper.trading.limits import OVERHEAD
from tailkeeper.trading.payout import Asset, Payout
from tailkeeper.trading.reasons import Reason
from tailkeeper_sdk.localnet.genesis import local_key
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.addresses import FEE_PROGRAM, PUMP_PROGRAM, SWAP_PROGRAM
from tailkeeper_sdk.tokens import (
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    close_ata,
    create_ata,
    paying,
    unwrap,
    writable,
    wsol_ata,
)
from tests.trading.stage import BUDGET, HELD, THIEF, WALLET, stage

TRADES = ("buy", "sell", "pool sell")
DEV = local_key("dev").pubkey()
STEAL = transfer({"from_pubkey": WALLET, "to_pubkey": THIEF, "lamports": 10**9})


def edited(instructions, at, *, program=None, data=None, accounts=None):
    old = instructions[at]
    metas = list(old.accounts)
    for index, address in (accounts or {}).items():
        metas[index] = AccountMeta(address, False, metas[index].is_writable)
    changed = list(instructions)
    changed[at] = Instruction(program or old.program_id, old.data if data is None else data, metas)
    return changed


def terms(instruction, amount, least):
    return instruction.data[:8] + struct.pack("<QQ", amount, least)


def token_call(tag, source, target):
    accounts = [writable(source), writable(target), paying(WALLET)]
    return Instruction(TOKEN_2022_PROGRAM, bytes([tag]) + struct.pack("<Q", HELD), accounts)


@pytest.mark.parametrize("name", TRADES)
def test_a_good_trade_passes_and_runs(name):
    intent, instructions = stage().good(name)
    message = stage().message(instructions)
    assert guard.check(message, intent) is None
    assert (
        guard.check(MessageV0.try_compile(WALLET, instructions, [], message.recent_blockhash), intent) is None
    )
    assert stage().worth(stage().run(message))[1] != stage().worth({})[1]


# A buy is [limit, price, create, spend]; a sale [limit, price, sell, close]; one in the pool
# [limit, price, create, sell, unwrap, close].
BREACHES = [
    ("priority_fee", "buy", lambda s, ix: [ix[0], set_compute_unit_price(1_250_001), *ix[2:]]),
    ("priority_fee", "buy", lambda s, ix: [set_compute_unit_price(400_000), *ix[2:]]),
    ("extra_signer", "buy", lambda s, ix: [*ix, Instruction(ix[3].program_id, b"", [paying(THIEF)])]),
    ("system_program", "buy", lambda s, ix: [*ix, STEAL]),
    ("unknown_program", "buy", lambda s, ix: [*ix, Instruction(FEE_PROGRAM, b"", [])]),
    ("unknown_instruction", "buy", lambda s, ix: [*ix, request_heap_frame(32_768)]),
    ("unknown_instruction", "buy", lambda s, ix: [*ix, ix[1]]),
    ("unknown_instruction", "buy", lambda s, ix: [*ix, unwrap(WALLET)]),
    ("unknown_instruction", "buy", lambda s, ix: edited(ix, 3, data=curve.BUY + ix[3].data[8:])),
    ("unknown_instruction", "buy", lambda s, ix: edited(ix, 3, data=curve.SELL + ix[3].data[8:])),
    ("unknown_instruction", "buy", lambda s, ix: edited(ix, 3, data=ix[3].data + b"\1")),
    ("unknown_instruction", "pool sell", lambda s, ix: edited(ix, 3, program=PUMP_PROGRAM)),
    ("unknown_instruction", "sell", lambda s, ix: [*ix, token_call(3, s.own[1], s.thiefs[2])]),
    ("unknown_instruction", "sell", lambda s, ix: [*ix, token_call(4, s.own[1], THIEF)]),
    ("wrong_mint", "buy", lambda s, ix: edited(ix, 3, accounts={1: s.graduated})),
    ("wrong_mint", "buy", lambda s, ix: [*ix, create_ata(WALLET, WALLET, s.graduated, TOKEN_2022_PROGRAM)]),
    ("wrong_account", "buy", lambda s, ix: edited(ix, 3, accounts={9: s.thiefs[1]})),
    ("wrong_account", "buy", lambda s, ix: [*ix, create_ata(WALLET, THIEF, s.young, TOKEN_2022_PROGRAM)]),
    ("wrong_account", "pool sell", lambda s, ix: edited(ix, 3, accounts={6: wsol_ata(THIEF)})),
    ("wrong_account", "sell", lambda s, ix: [*ix, close_ata(WALLET, s.graduated, TOKEN_2022_PROGRAM)]),
    ("close_elsewhere", "sell", lambda s, ix: edited(ix, 3, accounts={1: THIEF})),
    ("close_elsewhere", "pool sell", lambda s, ix: edited(ix, 4, accounts={1: THIEF})),
    ("wrong_amount", "buy", lambda s, ix: edited(ix, 3, data=terms(ix[3], 50_000_001, 10**12))),
    ("loose_slippage", "sell", lambda s, ix: edited(ix, 2, data=terms(ix[2], HELD, 10**7 - 1))),
    ("trade_count", "buy", lambda s, ix: [*ix, ix[3]]),
    ("trade_count", "buy", lambda s, ix: ix[:3]),
]


@pytest.mark.parametrize(("code", "name", "breach"), BREACHES)
def test_a_trade_that_breaks_one_rule_is_refused_for_it(code, name, breach):
    intent, instructions = stage().good(name)
    assert guard.check(stage().message(breach(stage(), instructions)), intent).code == code


def test_a_message_in_the_wrong_envelope_is_refused():
    intent, instructions = stage().good("buy")
    good = stage().message(instructions)
    table = AddressLookupTableAccount(THIEF, [intent.token_account])
    stray = [*good.instructions, CompiledInstruction(200, b"", b"")]
    unsigned = good.header.num_readonly_unsigned_accounts
    messages = {
        Reason.LOOKUP_TABLE: MessageV0.try_compile(WALLET, instructions, [table], good.recent_blockhash),
        Reason.FEE_PAYER: stage().message(instructions, THIEF),
        Reason.MALFORMED: Message.new_with_compiled_instructions(
            1, 0, unsigned, good.account_keys, good.recent_blockhash, stray
        ),
    }
    assert [guard.check(message, intent) for message in messages.values()] == list(messages)


@st.composite
def mutated(draw, instructions):
    s = stage()
    pool = [each for name in TRADES for each in s.good(name)[1]]
    pool += [
        STEAL,
        assign({"pubkey": WALLET, "owner": THIEF}),
        create_ata(WALLET, DEV, s.young, TOKEN_2022_PROGRAM),
    ]
    pool += [token_call(tag, s.own[coin], s.thiefs[coin + 1]) for tag in (3, 4) for coin in (0, 1)]
    addresses = st.sampled_from([WALLET, wsol_ata(WALLET), *s.own, *s.thiefs, *s.mints])
    instructions = list(instructions)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(len(instructions))))
        program, data, metas = instructions[at].program_id, instructions[at].data, instructions[at].accounts
        kind = draw(
            st.sampled_from(["add", "drop", "program", "account", "signer", "append", "byte", "amount"])
        )
        if kind == "add":
            instructions.insert(at, draw(st.sampled_from(pool)))
            continue
        if kind == "drop" and len(instructions) > 1:
            del instructions[at]
            continue
        if kind == "program":
            program = draw(
                st.sampled_from([PUMP_PROGRAM, SWAP_PROGRAM, TOKEN_PROGRAM, TOKEN_2022_PROGRAM, THIEF])
            )
        elif kind in ("account", "signer") and metas:
            metas[draw(st.sampled_from(range(len(metas))))] = AccountMeta(
                draw(addresses), kind == "signer", True
            )
        elif kind == "append":
            metas.append(writable(draw(addresses)))
        elif kind == "byte":
            place = draw(st.sampled_from(range(len(data))))
            data = data[:place] + draw(st.binary(min_size=1, max_size=1)) + data[place + 1 :]
        elif len(data) == 24:
            data = terms(
                instructions[at], draw(st.sampled_from([1, 10**9, HELD])), draw(st.integers(0, HELD))
            )
        instructions[at] = Instruction(program, data, metas)
    return instructions


@pytest.mark.parametrize("name", TRADES)
def test_no_mutation_that_passes_the_guard_alone_moves_more_than_the_limit(name):
    s, ends = stage(), Counter()
    intent, instructions = s.good(name)
    sol, tokens = s.worth({})

    @settings(max_examples=1_000)
    @given(mutated(instructions))
    def holds(instructions):
        message = s.message(instructions)
        if guard.check(message, intent) or (after := s.run(message)) is None:
            ends["refused or failed"] += 1
            return
        ends["ran"] += 1
        sol_after, tokens_after = s.worth(after)
        buying = intent.side == "buy"
        assert sol - sol_after <= OVERHEAD + (intent.amount if buying else -intent.least)
        for mint in s.mints:
            allowed = (-intent.least if buying else intent.amount) if mint == intent.mint else 0
            assert tokens[mint] - tokens_after[mint] <= allowed
        assert all(after.get(address) in (None, s.svm.get_account(address)) for address in s.thiefs)

    holds()
    assert min(ends["ran"], ends["refused or failed"]) > 30, ends


@pytest.mark.parametrize("token", [False, True])
def test_no_mutated_withdrawal_passes_unless_it_is_the_same_transfer(token):
    s = stage()
    asked = Payout(WALLET, DEV, 10**9, Asset(s.young, TOKEN_2022_PROGRAM, 6) if token else None)
    good = [*BUDGET, *build.pay(asked)]
    assert payout.check(s.message(good), asked) is None
    for other in (asked._replace(dev=THIEF), asked._replace(amount=10**9 + 1)):
        assert payout.check(s.message([*BUDGET, *build.pay(other)]), asked) is Reason.WRONG_PAYOUT
    (sol, tokens), (sol_after, tokens_after) = s.worth({}), s.worth(s.run(s.message(good)))
    assert (tokens[s.young] - tokens_after[s.young] if token else sol - sol_after) == pytest.approx(
        10**9, abs=6_000
    )

    @settings(max_examples=400)
    @given(mutated(good))
    def holds(instructions):
        message = s.message(instructions)
        if payout.check(message, asked) is None and (after := s.run(message)):
            assert s.worth(after) == (pytest.approx(sol_after, abs=500_000), tokens_after)
            assert all(after.get(address) in (None, s.svm.get_account(address)) for address in s.thiefs)

    holds()
