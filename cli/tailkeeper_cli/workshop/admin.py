"""The admin's terminal: the key stays here, and the keeper is reached as any visitor reaches it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import uvloop
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.chain import ChainSettings
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper_api.settings import SiteSettings
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import KeyWallet, sign_in
from tailkeeper_sdk.companion.accounts import Approval, Config
from tailkeeper_sdk.companion.addresses import approval_address, config_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.keys import read_keypair
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.replies.workshop import DemoChain
from tailkeeper_sdk.rpc import Rpc, Sender

T = TypeVar("T")


@dataclass(frozen=True)
class Chain:
    rpc: Rpc
    sender: Sender
    program: Pubkey

    async def approval(self, script: Pubkey) -> Approval | None:
        account = await self.rpc.account(approval_address(self.program, script))
        return Approval.from_bytes(account.data) if account and account.data else None


@dataclass(frozen=True, repr=False)
class Admin:
    client: Client
    key: Keypair
    demo: bool

    async def signed_in(self) -> Client:
        await sign_in(self.client, KeyWallet(self.key))
        return self.client

    @asynccontextmanager
    async def chain(self) -> AsyncIterator[Chain]:
        """For a real key the program and the RPC are the operator's settings, never the keeper's word."""
        if self.demo:
            url = (await self.client.get("/demo/chain", DemoChain)).rpc_url
            settings, program = ChainSettings.load(rpc_url=url, rpc_rate=0, rpc_poll_s=0.05), COMPANION.id
        else:
            settings, program = ChainSettings.load(), OperatorSettings.load().program_id
        async with settings.connect() as rpc:
            if (config := await rpc.account(config_address(program))) is None:
                raise BadInput(f"{program} is not deployed on the cluster of TAILKEEPER_RPC_URL")
            if (admin := Config.from_bytes(config.data).roles.admin) != self.key.pubkey():
                raise BadInput(f"the admin is {admin}, and this key is {self.key.pubkey()}")
            yield Chain(rpc, settings.sender(rpc), program)


def as_admin(
    work: Callable[[Admin], Awaitable[T]],
    to: str | None,
    data: Path | None,
    offline: Path | None,
    keypair: Path | None,
    demo: bool,
) -> T:
    if demo:
        key = ADMIN
    elif keypair:
        key = read_keypair(keypair)
    elif data:
        folder = Folder(data, offline)
        key = folder.key(folder.admin)
    else:
        raise BadInput("this needs the admin's key: give --data, --keypair, or --demo")
    site = SiteSettings.load()

    async def run() -> T:
        async with Client(to or site.origin or f"http://127.0.0.1:{site.port}") as client:
            return await work(Admin(client, key, demo))

    return uvloop.run(run())
