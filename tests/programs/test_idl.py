"""The hand-written Python against the IDLs that Anchor derives from the Rust."""

import json
import re
import struct
import tomllib
from pathlib import Path

import msgspec
import pytest
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import EVENT_CALL
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin, fees, launch
from tailkeeper_sdk.companion.accounts import Treasury
from tailkeeper_sdk.companion.addresses import approval_address, config_address, event_authority
from tailkeeper_sdk.companion.errors import refusal, refusals
from tailkeeper_sdk.companion.step import step
from tailkeeper_sdk.tokens import ATA_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL
from tests.programs.world import PROGRAM, SOL, TREASURY

ROOT = Path(__file__).parents[2]
SCALARS = {"bool": "?", "u8": "B", "u16": "H", "u32": "I", "u64": "Q", "i64": "q"}


class Reader:
    """Decodes by an IDL alone."""

    def __init__(self, idl, data):
        self.types, self.data = {kind["name"]: kind["type"]["fields"] for kind in idl["types"]}, data

    def take(self, count):
        assert len(self.data) >= count
        taken, self.data = self.data[:count], self.data[count:]
        return taken

    def fields(self, fields):
        return {field["name"]: self.read(field["type"]) for field in fields}

    def read(self, kind):
        match kind:
            case "pubkey":
                return Pubkey(self.take(32))
            case {"array": ["u8", count]}:
                return self.take(count)
            case {"array": [item, count]}:
                return [self.read(item) for _ in range(count)]
            case {"vec": item}:
                return [self.read(item) for _ in range(self.read("u32"))]
            case {"defined": {"name": name}}:
                return self.fields(self.types[name])
        return struct.unpack("<" + SCALARS[kind], self.take(struct.calcsize(SCALARS[kind])))[0]


def decode(program, section, data):
    (entry,) = [entry for entry in program.idl[section] if bytes(entry["discriminator"]) == data[:8]]
    reader = Reader(program.idl, data[8:])
    values = reader.fields(entry["args"] if section == "instructions" else reader.types[entry["name"]])
    assert reader.data == b""
    return entry, values


def plain(value):
    if isinstance(value, msgspec.Struct):
        return {name: plain(field) for name, field in msgspec.structs.asdict(value).items()}
    if hasattr(value, "_asdict"):
        return value._asdict()
    return [plain(item) for item in value] if isinstance(value, tuple) else value


def flat(accounts):
    return [
        one
        for account in accounts
        for one in (flat(account["accounts"]) if "accounts" in account else [account])
    ]


@pytest.fixture
def busy(world):
    """A coin whose accounts have few zeros and no two figures alike."""
    coin = world.launch(
        world.approve_trader(
            rules_hash=b"r" * 32, holders_per_step=2, holder_min_balance=9, mint_writable=False
        )
    )
    world.replace_agent("second agent")
    coin.step()
    coin.buy(5 * SOL)
    coin.give_pot(10**12)
    coin.sweep()
    world.wait(7200)
    coin.act(2, seq=7)
    return coin


def test_every_instruction_has_the_idls_arguments_and_accounts(world, busy):
    mint, script, companion, approval = busy.mint, busy.script, busy.companion, busy.approval
    terms, roles, decision = approval.terms, world.roles, busy.decision()
    cases = [
        (
            admin.initialize(PROGRAM, authority=world.admin, roles=roles, agent=mint),
            {"roles": roles, "agent": mint},
        ),
        (admin.set_roles(PROGRAM, admin=world.admin, roles=roles), {"roles": roles}),
        (admin.replace_agent(PROGRAM, admin=world.admin, agent=mint), {"agent": mint}),
        (admin.approve(PROGRAM, admin=world.admin, script=script, terms=terms), {"terms": terms}),
        (admin.set_revoked(PROGRAM, admin=world.admin, script=script, revoked=True), {"revoked": True}),
        (busy.plan.launch[0], {"pot_bps": 7000}),
        (launch.close_launch(PROGRAM, launcher=world.launcher, mint=mint), {}),
        (busy.plan.open[0], {}),
        (
            step(PROGRAM, sender=world.launcher, mint=mint, approval=approval, venue=None),
            {"swap_accounts": 0},
        ),
        (fees.split(PROGRAM, companion), {}),
        (fees.settle(PROGRAM, mint=mint, approval=approval, payout=world.payout), {}),
        (launch.retire(PROGRAM, companion), {}),
        (busy.deciding(decision), {"decision": decision}),
    ]
    known = plain(busy.at) | {
        "config": config_address(PROGRAM),
        "approval": approval_address(PROGRAM, script),
        "event_authority": event_authority(PROGRAM),
    }
    known |= {"treasury": TREASURY, "program": PROGRAM, "mint": mint, "script": script, "wsol_mint": WSOL}
    known |= {
        "token_program": TOKEN_PROGRAM,
        "token_2022_program": TOKEN_2022_PROGRAM,
        "associated_token_program": ATA_PROGRAM,
    }
    seen = set()
    for call, arguments in cases:
        entry, values = decode(
            COMPANION if call.program_id == PROGRAM else STARTER, "instructions", call.data
        )
        seen.add(entry["name"])
        assert values == {name: plain(value) for name, value in arguments.items()}
        for account, meta in zip(flat(entry["accounts"]), call.accounts, strict=True):
            assert (meta.is_signer, meta.is_writable) == (
                account.get("signer", False),
                account.get("writable", False),
            )
            assert meta.pubkey == known.get(account["name"], meta.pubkey)
    assert seen == {"decide", *(entry["name"] for entry in COMPANION.idl["instructions"])}


def test_every_account_reads_as_the_idl_reads_it(world, busy):
    def by_idl(address):
        return decode(COMPANION, "accounts", world.data(address))[1]

    world.revoke(busy.script)
    companion = plain(busy.companion)
    buckets = companion["spending"].pop("buckets")
    companion["spending"] |= {asset: [bucket[asset] for bucket in buckets] for asset in ("sol", "coin")}
    addresses = {name: address for name, address in plain(busy.at).items() if name != "companion"}
    for address, ours in [
        (config_address(PROGRAM), plain(world.config)),
        (TREASURY, plain(Treasury.from_bytes(world.data(TREASURY)))),
        (approval_address(PROGRAM, busy.script), plain(busy.approval)),
        (busy.at.companion, companion | addresses),
    ]:
        assert {name: by_idl(address)[name] for name in ours} == ours


def test_the_state_and_the_receipt_read_as_the_idl_reads_them(world, coin):
    coin.decide(2, 1)
    _, state = decode(STARTER, "accounts", world.data(coin.at.state))
    assert (state["header"]["mint"], state["header"]["agent"]) == (coin.state.mint, coin.state.agent)
    ours = plain(coin.state.tail)
    assert ours.pop("unspent")
    assert state["tail"] == ours | {"mark": 0xA6, "version": 1, "reserved": b"\0\0"}

    simulated = world.svm.simulate_transaction(world.sign([coin.stepping()])).meta()
    data = simulated.inner_instructions()[-1][-1].instruction().data
    assert decode(COMPANION, "events", data.removeprefix(EVENT_CALL))[1] == plain(coin.step()) | {
        "version": 1
    }


@pytest.mark.parametrize("program", [COMPANION, STARTER], ids=lambda program: program.name)
def test_the_legacy_idl_and_anchor_toml_describe_the_same_program(program):
    legacy = json.loads(program.legacy_idl_path.read_text())
    for section in ("instructions", "accounts", "errors"):
        old, new = (
            [entry["name"].replace("_", "").lower() for entry in idl[section]]
            for idl in (legacy, program.idl)
        )
        assert old == new
    assert tomllib.loads((ROOT / "Anchor.toml").read_text())["programs"]["localnet"][program.name] == str(
        program.id
    )


def test_a_failed_transactions_error_has_a_name():
    assert refusal({"InstructionError": [2, {"Custom": 8001}]}).name == "StaleDecision"
    assert refusal({"InstructionError": [2, {"Custom": 6005}]}) is None
    assert refusal("BlockhashNotFound") is None


def test_the_manual_lists_every_error():
    rows = re.findall(
        r"^\| (\d{4}) \| `(\w+)` \| (.+) \|$", (ROOT / "docs" / "programs.md").read_text(), re.MULTILINE
    )
    assert {int(code): (name, message) for code, name, message in rows} == refusals()


def test_the_builders_guide_shows_the_starter_as_it_is():
    assert (STARTER.source / "src" / "lib.rs").read_text() in (ROOT / "docs" / "scripts.md").read_text()
