"""The operator's instructions. The keeper needs none of them to run."""

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.anchor import Record, hash_bytes, signing
from tailkeeper_sdk.companion.accounts import TERMS_FIELDS, Roles, Terms
from tailkeeper_sdk.companion.addresses import approval_address, config_address, treasury_address
from tailkeeper_sdk.companion.deployment import program_data_address
from tailkeeper_sdk.tokens import paying, readonly, writable

APPROVE_COMPUTE_UNITS = 600_000
"""The program hashes the script, at one unit for two bytes."""

_INITIALIZE = Record("global:initialize", "32s32s32s32s")
_SET_ROLES = Record("global:set_roles", "32s32s32s")
_REPLACE_AGENT = Record("global:replace_agent", "32s")
_APPROVE = Record("global:approve", TERMS_FIELDS)
_SET_REVOKED = Record("global:set_revoked", "?")


def initialize(program: Pubkey, *, authority: Pubkey, roles: Roles, agent: Pubkey) -> Instruction:
    """`authority` is the program's upgrade authority, so send this before making the program final."""
    accounts = [
        paying(authority),
        readonly(program_data_address(program)),
        writable(config_address(program)),
        writable(treasury_address(program)),
        readonly(SYSTEM_PROGRAM),
    ]
    return Instruction(program, _INITIALIZE.pack(*map(bytes, (*roles, agent))), accounts)


def set_roles(program: Pubkey, *, admin: Pubkey, roles: Roles) -> Instruction:
    accounts = [signing(admin), writable(config_address(program))]
    return Instruction(program, _SET_ROLES.pack(*map(bytes, roles)), accounts)


def replace_agent(program: Pubkey, *, admin: Pubkey, agent: Pubkey) -> Instruction:
    """The new key can decide for a coin once that coin has been stepped."""
    accounts = [paying(admin), writable(config_address(program)), readonly(SYSTEM_PROGRAM)]
    return Instruction(program, _REPLACE_AGENT.pack(bytes(agent)), accounts)


def approve(program: Pubkey, *, admin: Pubkey, script: Pubkey, terms: Terms) -> Instruction:
    """The script must be deployed, with no upgrade authority."""
    data = _APPROVE.pack(
        terms.binary_len,
        *map(hash_bytes, (terms.binary_hash, terms.source_hash, terms.declaration_hash, terms.rules_hash)),
        terms.state_bytes,
        *terms.caps,
        terms.swap_accounts,
        terms.mint_writable,
        terms.holders_per_step,
        terms.holder_min_balance,
        bytes(terms.builder),
        terms.builder_bps,
    )
    accounts = [
        paying(admin),
        *map(readonly, (config_address(program), script, program_data_address(script))),
        writable(approval_address(program, script)),
        readonly(SYSTEM_PROGRAM),
    ]
    return Instruction(program, data, accounts)


def set_revoked(program: Pubkey, *, admin: Pubkey, script: Pubkey, revoked: bool) -> Instruction:
    accounts = [
        signing(admin),
        readonly(config_address(program)),
        writable(approval_address(program, script)),
    ]
    return Instruction(program, _SET_REVOKED.pack(revoked), accounts)
