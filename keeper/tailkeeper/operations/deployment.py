"""The operator's companion program: what the chain holds of it, and the changes that they can make."""

from typing import NamedTuple

from solders.instruction import Instruction
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Config
from tailkeeper_sdk.companion.addresses import config_address
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.loader import set_authority
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.sysvars import SBPF_V3


class OnChain(NamedTuple):
    deployment: Deployment | None
    config: Config | None


async def look(rpc: Rpc, program: Pubkey) -> OnChain:
    code, config = (await rpc.accounts([program_data_address(program), config_address(program)])).accounts
    return OnChain(
        Deployment.from_bytes(code.data) if code and code.data else None,
        Config.from_bytes(config.data) if config and config.data else None,
    )


async def takes_our_programs(rpc: Rpc) -> bool:
    """A feature's account starts with 1 once it is active."""
    feature = await rpc.account(SBPF_V3)
    return feature is not None and feature.data.startswith(b"\1")


def holds(deployment: Deployment, binary: bytes) -> bool:
    return deployment.binary.rstrip(b"\0") == binary.rstrip(b"\0")


class Wanted(NamedTuple):
    """None leaves a thing as it is."""

    keeper: Pubkey
    agent: Pubkey | None = None
    payout: Pubkey | None = None
    admin: Pubkey | None = None
    upgrade: Pubkey | None = None
    final: bool = False


class Change(NamedTuple):
    words: str
    signer: Pubkey
    instruction: Instruction


def changes(program: Pubkey, deployment: Deployment, config: Config, wanted: Wanted) -> list[Change]:
    """What is still to do, in an order in which no change takes away the signer of a later one."""
    todo, old, authority = [], config.roles, deployment.authority
    if wanted.agent and wanted.agent != config.agent:
        instruction = admin.replace_agent(program, admin=old.admin, agent=wanted.agent)
        todo.append(
            Change(f"Retire the agent key for good, and publish {wanted.agent}", old.admin, instruction)
        )
    new = old._replace(
        keeper=wanted.keeper, payout=wanted.payout or old.payout, admin=wanted.admin or old.admin
    )
    if new != old:
        words = [f"the {role} to {key}" for role, key in new._asdict().items() if key != getattr(old, role)]
        instruction = admin.set_roles(program, admin=old.admin, roles=new)
        todo.append(Change(f"Set {', and '.join(words)}", old.admin, instruction))
    if authority is None:
        if wanted.upgrade:
            raise BadInput("the program is final, so nobody can be given the right to upgrade it")
    elif wanted.final:
        instruction = set_authority(program, authority=authority, new=None)
        todo.append(Change("Make the program final: nobody can ever mend it", authority, instruction))
    elif wanted.upgrade and wanted.upgrade != authority:
        instruction = set_authority(program, authority=authority, new=wanted.upgrade)
        todo.append(Change(f"Let {wanted.upgrade} alone upgrade the program", authority, instruction))
    return todo
