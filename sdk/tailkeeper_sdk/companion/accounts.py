"""The companion program's accounts. The caller checks that each is at its derived address."""

import struct
from typing import NamedTuple, Self

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import Record
from tailkeeper_sdk.companion.caps import BUCKETS, Amounts, Caps, Spending
from tailkeeper_sdk.errors import BadData

RETIRE_REVOKED_S = 7 * 86_400
RETIRE_IDLE_S = 90 * 86_400
MAX_STATE_BYTES = 8192
TERMS_FIELDS = "I32s32s32s32sHHH??BQ32sH"

_CONFIG = Record("account:Config", "32s32s32s64xI", version=1)
_AGENT_KEY = struct.Struct("<32sQ")
_TREASURY = Record("account:Treasury", "23xQ", version=1)
_APPROVAL = Record("account:Approval", f"32s{TERMS_FIELDS}q?q32x", version=1)
_COMPANION = Record("account:Companion", f"??3xH{'32s' * 5}160xQqq8Q{2 * BUCKETS}QI60x", version=1)

# For `getProgramAccounts`: an account's first eight bytes.
APPROVAL_TAG = _APPROVAL.tag

APPROVAL_BYTES = _APPROVAL.size


class Roles(NamedTuple):
    admin: Pubkey
    keeper: Pubkey  # alone may spend the decisions of a script that is passed holders
    payout: Pubkey  # gets the operator's share of the bills


class AgentKey(NamedTuple):
    key: Pubkey
    first_slot: int


class Config(Struct, frozen=True):
    roles: Roles
    agent_keys: tuple[AgentKey, ...]  # oldest first

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        *roles, count = _CONFIG.unpack(data)
        table = data[_CONFIG.size :]
        if not count or len(table) != count * _AGENT_KEY.size:
            raise BadData("the config's list of agent keys is empty or cut short")
        keys = tuple(AgentKey(Pubkey(key), slot) for key, slot in _AGENT_KEY.iter_unpack(table))
        return cls(Roles(*map(Pubkey, roles)), keys)

    @property
    def agent(self) -> Pubkey:
        return self.agent_keys[-1].key


class Treasury(Struct, frozen=True):
    builders_owed: int  # lamports

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(*_TREASURY.unpack(data))


class Terms(Struct, frozen=True, kw_only=True):
    """What an approval binds. Hashes are SHA-256."""

    binary_len: int
    binary_hash: bytes
    source_hash: bytes
    declaration_hash: bytes | None  # None without agent.json, and then every step holds
    rules_hash: bytes | None
    state_bytes: int  # the builder's own
    caps: Caps
    swap_accounts: bool
    mint_writable: bool
    holders_per_step: int = 0
    holder_min_balance: int = 0  # base units
    builder: Pubkey
    builder_bps: int  # of each bill


class Approval(Struct, frozen=True):
    script: Pubkey
    terms: Terms
    approved_at: int  # Unix seconds
    revoked_at: int | None

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        script, length, binary, source, declaration, rules, state_bytes, *rest = _APPROVAL.unpack(data)
        step_bps, day_bps, swaps, burns, holders, least, builder, share, since, revoked, revoked_at = rest
        terms = Terms(
            binary_len=length,
            binary_hash=binary,
            source_hash=source,
            declaration_hash=declaration if any(declaration) else None,
            rules_hash=rules if any(rules) else None,
            state_bytes=state_bytes,
            caps=Caps(step_bps, day_bps),
            swap_accounts=swaps,
            mint_writable=burns,
            holders_per_step=holders,
            holder_min_balance=least,
            builder=Pubkey(builder),
            builder_bps=share,
        )
        return cls(Pubkey(script), terms, since, revoked_at if revoked else None)


class Companion(Struct, frozen=True, kw_only=True):
    mint: Pubkey
    script: Pubkey
    launcher: Pubkey
    payee: Pubkey
    agent: Pubkey | None  # the key that the last step gave the script
    pot_bps: int  # the pot's share of creator fees
    opened_slot: int | None
    retired: bool
    launched_at: int  # Unix seconds
    last_spent_at: int | None
    last_seq: int  # the last that was spent under `agent`, or 0
    receipts: int
    pot_rent: int  # lamports, like the next five
    wsol_rent: int
    payee_owed: int
    builder_owed: int
    fees_to_pot: int  # all the creator fees that it has been paid
    fees_to_payee: int
    spending: Spending

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        opened, retired, pot_bps, mint, script, launcher, payee, agent, *rest = _COMPANION.unpack(data)
        slot, launched_at, spent_at, receipts, pot_rent, wsol_rent, payee_owed, builder_owed, *rest = rest
        fees_to_pot, fees_to_payee, hour, *spent, last_seq = rest
        return cls(
            mint=Pubkey(mint),
            script=Pubkey(script),
            launcher=Pubkey(launcher),
            payee=Pubkey(payee),
            agent=Pubkey(agent) if opened else None,
            pot_bps=pot_bps,
            opened_slot=slot if opened else None,
            retired=retired,
            launched_at=launched_at,
            last_spent_at=spent_at if receipts else None,
            last_seq=last_seq,
            receipts=receipts,
            pot_rent=pot_rent,
            wsol_rent=wsol_rent,
            payee_owed=payee_owed,
            builder_owed=builder_owed,
            fees_to_pot=fees_to_pot,
            fees_to_payee=fees_to_payee,
            spending=Spending(hour, tuple(map(Amounts, spent[:BUCKETS], spent[BUCKETS:]))),
        )

    def balance(self, *, pot_lamports: int, wsol_lamports: int, coins: int) -> Amounts:
        """The pot as the caps see it. `coins` is the amount in `pot_coin`."""
        return Amounts(max(0, pot_lamports + wsol_lamports - self.pot_rent - self.wsol_rent), coins)

    def retirable_at(self, approval: Approval) -> int:
        """When the launcher may retire it, if nothing changes. Unix seconds."""
        idle = (self.last_spent_at or self.launched_at) + RETIRE_IDLE_S
        return idle if approval.revoked_at is None else min(idle, approval.revoked_at + RETIRE_REVOKED_S)
