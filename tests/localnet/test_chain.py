import struct

import pytest
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import create_account
from solders.sysvar import CLOCK, RENT

from tailkeeper_sdk.companion.deployment import UPGRADEABLE_LOADER, program_data_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet import bank
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import ADMIN, pump_svm
from tailkeeper_sdk.localnet.store import open_store
from tailkeeper_sdk.tokens import paying, readonly, writable
from tests.localnet.client import SOL

MEMO = Pubkey.from_string("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr")
ME = ADMIN.pubkey()


def chain_on(store):
    return Chain(store, {}, speed=1, blockhash_life_s=600, keep_slots=None)


def run(chain, *instructions, signers=()):
    outcome = chain.run(instructions, ME, [ADMIN, *signers]).outcome
    chain.seal()
    assert outcome.err is None, outcome.logs
    return outcome


def deploy(chain, binary):
    """Through the upgradeable loader's own instructions."""
    buffer, program, authority = Keypair(), Keypair(), AccountMeta(ME, True, False)

    def loader(data, *accounts):
        return Instruction(UPGRADEABLE_LOADER, data, accounts)

    def allocate(key, size):
        fields = {"lamports": chain.bank.rent(size), "space": size, "owner": UPGRADEABLE_LOADER}
        return create_account({"from_pubkey": ME, "to_pubkey": key.pubkey(), **fields})

    staged = writable(buffer.pubkey())
    run(chain, allocate(buffer, 37 + len(binary)), loader(bytes(4), staged, authority), signers=[buffer])
    for at in range(0, len(binary), 900):
        part = binary[at : at + 900]
        run(chain, loader(struct.pack("<IIQ", 1, at, len(part)) + part, staged, authority))
    accounts = [paying(ME), writable(program_data_address(program.pubkey())), writable(program.pubkey())]
    accounts += [staged, *map(readonly, (RENT, CLOCK, Pubkey.default())), authority]
    run(
        chain, allocate(program, 36), loader(struct.pack("<IQ", 2, len(binary)), *accounts), signers=[program]
    )
    return program.pubkey()


def test_a_deployed_program_runs_and_still_does_after_a_restart(tmp_path):
    with open_store(tmp_path) as store:
        chain = chain_on(store)
        program = deploy(chain, pump_svm().get_account(MEMO).data)
        assert "before" in "".join(run(chain, Instruction(program, b"before", [])).logs)
    with open_store(tmp_path) as store:
        assert "after" in "".join(run(chain_on(store), Instruction(program, b"after", [])).logs)


def test_dropping_accounts_from_memory_loses_none(tmp_path, monkeypatch):
    monkeypatch.setattr(bank, "_MOST_LOADED", 2)
    with open_store(tmp_path) as store:
        chain, to = chain_on(store), Keypair().pubkey()
        for _ in range(3):
            chain.airdrop(to, SOL)
            chain.seal()
        assert chain.bank.account(to).lamports == 3 * SOL
        assert chain.bank.account(CLOCK).data[:8] == struct.pack("<Q", chain.tip.slot)


def test_a_slot_that_was_not_sealed_leaves_no_trace(tmp_path):
    to = Keypair().pubkey()
    with open_store(tmp_path) as store:
        signature = chain_on(store).airdrop(to, SOL).signature
    with open_store(tmp_path) as store:
        assert (chain_on(store).bank.account(to), store.status(signature)) == (None, None)


def test_forgetting_drops_only_history_that_is_old_by_slot_and_by_height(tmp_path):
    with open_store(tmp_path) as store:
        chain, to, signatures = chain_on(store), Keypair().pubkey(), []
        for _ in range(4):
            signatures.insert(0, chain.airdrop(to, SOL).signature)
            chain.seal()
        store.forget(slot=chain.tip.slot - 1, height=0)
        assert [row.signature for row in store.mentioning(to, None, None)] == signatures
        store.forget(slot=chain.tip.slot - 1, height=10**9)
        assert [row.signature for row in store.mentioning(to, None, None)] == signatures[:2]
        assert (chain.first_slot, chain.bank.account(to).lamports) == (chain.tip.slot - 1, 4 * SOL)


def test_a_file_that_is_no_chain_is_refused_and_left_alone(tmp_path):
    (tmp_path / "chain.sqlite").write_text("my notes\n" * 100)
    with pytest.raises(BadInput, match="cannot be read"), open_store(tmp_path):
        pass
    assert (tmp_path / "chain.sqlite").read_text() == "my notes\n" * 100
