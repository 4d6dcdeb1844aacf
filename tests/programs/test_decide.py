import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.account import Account
from solders.instruction import AccountMeta, Instruction

from benchmarks import decide as benchmark
from tailkeeper_sdk.errors import BadData, BadInput
from tailkeeper_sdk.localnet.genesis import place_program
from tailkeeper_sdk.tail import DECIDE_COMPUTE_UNITS, MAX_LIFE_S, MAX_SEQ_JUMP, Decide, ScriptState, Tail
from tailkeeper_sdk.tokens import readonly
from tests.programs.svm import Refused, compiled, refused, swapped
from tests.programs.world import START, World

decisions = st.builds(
    Decide,
    option=st.integers(0, 255),
    size=st.integers(0, 255),
    until=st.integers(START, START + MAX_LIFE_S),
    seq=st.integers(1, MAX_SEQ_JUMP),
    confidence=st.integers(0, 2**16 - 1),
    record_hash=st.binary(min_size=32, max_size=32),
    bill=st.integers(0, 2**32 - 1),
)


def test_the_instruction_is_the_published_bytes(coin):
    decision = Decide(
        option=2, size=1, until=0x0807060504030201, seq=9, confidence=10, record_hash=b"h" * 32, bill=11
    )
    call = coin.deciding(decision)
    assert call.data.hex() == "7b7db87df92b710f02010102030405060708090000000a00" + "68" * 32 + "0b000000"
    assert call.accounts == [
        AccountMeta(coin.world.agent, True, False),
        AccountMeta(coin.mint, False, False),
        AccountMeta(coin.at.state, False, True),
    ]


def test_the_tail_is_the_published_bytes_and_nothing_before_it_changes():
    world = World()
    coin = world.launch(world.approve_trader())
    blank = world.data(coin.at.state)[:80] + b"own" + bytes(64)

    @given(decisions)
    def check(d):
        world.write(coin.at.state, blank)
        world.send(coin.deciding(d))
        tail = bytes([0xA6, 1, d.option, d.size]) + struct.pack(
            "<IqqIH", d.bill, d.until, START, d.seq, d.confidence
        )
        assert world.data(coin.at.state) == blank[:-64] + tail + b"\0\0" + d.record_hash
        read = Tail(True, d.option, d.size, d.bill, d.until, START, d.seq, d.confidence, d.record_hash)
        assert coin.state == ScriptState(coin.mint, world.agent, b"own", read)
        assert Decide.decode(d.encode()) == d

    check()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"seq": 5}, "StaleDecision"),
        ({"seq": 4}, "StaleDecision"),
        ({"seq": 0}, "StaleDecision"),
        ({"seq": 5 + MAX_SEQ_JUMP + 1}, "SeqTooFar"),
        ({"seq": 2**32 - 1}, "SeqTooFar"),
        ({"until": START - 1}, "UntilPassed"),
        ({"until": -(2**63)}, "UntilPassed"),
        ({"until": START + MAX_LIFE_S + 1}, "UntilTooFar"),
        ({"until": 2**63 - 1}, "UntilTooFar"),
    ],
)
def test_a_bad_decision_is_refused_by_name(world, coin, changes, error):
    coin.decide(seq=5)
    with refused(error):
        world.send(coin.deciding(coin.decision(**changes)), units=DECIDE_COMPUTE_UNITS)


def test_each_limit_itself_is_accepted(coin):
    coin.decide(seq=MAX_SEQ_JUMP, until=START)
    coin.decide(seq=2 * MAX_SEQ_JUMP, until=START + MAX_LIFE_S)
    assert coin.state.tail.seq == 2 * MAX_SEQ_JUMP


def test_only_the_agent_key_decides(world, coin):
    with refused("NotTheAgentKey"):
        world.send(coin.deciding(coin.decision(), agent=world.stranger))
    with pytest.raises(Refused, match="AccountNotSigner"):
        world.send(swapped(coin.deciding(coin.decision()), world.agent, readonly(world.agent)))


def test_another_mints_state_is_refused(world, coin):
    other = world.launch(coin.script)
    with refused("WrongState"):
        world.send(swapped(coin.deciding(coin.decision()), coin.at.state, other.at.state))


def test_a_blank_account_of_the_scripts_is_no_state(world, coin):
    blank = world.key("blank")
    world.svm.set_account(blank, Account(world.rent(144), bytes(144), coin.script))
    with pytest.raises(Refused, match="AccountDiscriminatorMismatch"):
        world.send(swapped(coin.deciding(coin.decision()), coin.at.state, blank))


def test_a_state_that_the_script_does_not_own_is_not_written(world, coin):
    state = world.svm.get_account(coin.at.state)
    world.svm.set_account(coin.at.state, Account(state.lamports, state.data, world.stranger))
    with pytest.raises(Refused, match="ExternalAccountDataModified"):
        coin.decide()


def test_the_slow_path_applies_the_same_rule(world, coin):
    """An extra account keeps the call off the shortcut."""
    call = coin.deciding(coin.decision())
    blank = world.data(coin.at.state)
    world.send(call)
    by_shortcut = world.data(coin.at.state)
    world.write(coin.at.state, blank)
    result = world.send(Instruction(call.program_id, call.data, [*call.accounts, readonly(world.stranger)]))
    assert result.compute_units_consumed() > 1000
    assert world.data(coin.at.state) == by_shortcut


@pytest.mark.parametrize("length", [0, 7, 8, 59])
def test_data_that_is_cut_short_is_refused(world, coin, length):
    call = coin.deciding(coin.decision())
    with pytest.raises(Refused, match=r"FallbackNotFound|DidNotDeserialize"):
        world.send(Instruction(call.program_id, call.data[:length], call.accounts))


def test_decide_works_as_an_inner_instruction(world, coin):
    forwarder = world.key("forwarder")
    place_program(world.svm, forwarder, compiled("forwarder"))
    call = coin.deciding(coin.decision())
    world.send(Instruction(forwarder, call.data, [readonly(coin.script), *call.accounts]))
    assert coin.state.tail.stands(world.now)


def test_decide_costs_a_tenth_of_plain_anchors():
    ours, plain = benchmark.decide_units()
    assert ours <= 250
    assert plain >= 10 * ours


def test_the_decoders_name_what_is_wrong(world, coin):
    state = world.data(coin.at.state)
    assert Decide.decode(coin.stepping().data) is None
    with pytest.raises(BadData, match="not a ScriptState"):
        ScriptState.from_bytes(state[:-1])
    with pytest.raises(BadData, match="has version 2"):
        ScriptState.from_bytes(state[:8] + b"\2" + state[9:])
    with pytest.raises(BadData, match="a tail has 64 bytes"):
        Tail.from_bytes(bytes(63))
    with pytest.raises(BadInput, match="out of range"):
        coin.decision(bill=2**32).encode()
    with pytest.raises(BadInput, match="has 32 bytes"):
        Decide(1, 0, START, 1, 0, b"short", 0).encode()
