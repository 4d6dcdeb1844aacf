"""Many coins with the starter as their companion, on a local chain in a process of its own."""

import asyncio
import hashlib
import json
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import platformdirs
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import Instruction
from solders.keypair import Keypair
from sqlalchemy import Connection, func, select

from tailkeeper.chain import ChainSettings
from tailkeeper.keeper import Keeper
from tailkeeper.operations.folder import Folder
from tailkeeper.store import agents, coins
from tailkeeper.store.companions import companions
from tailkeeper.store.database import Database
from tailkeeper_cli.demo.chain import address_of, local_chain
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.project import Declarations
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.localnet.bank import Program
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key
from tailkeeper_sdk.localnet.store import open_store
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import HttpTransport, Rpc
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, TOKEN_2022_PROGRAM, create_ata

AGENT, FEE_PAYER = local_key("agent"), local_key("fee payer")


def starter(*, always: str | None = None, **fields: object) -> Declarations:
    """With other fields in its agent.json, and perhaps with one answer to everything and no gate."""
    needs, agent, rules = Declarations.read(STARTER.source)
    assert agent
    if always:
        rules = Rules.from_value({"version": 1, "rules": [{"when": {}, "option": always}]})
        fields["gates"] = []
    return Declarations(needs, Agent.from_value(agent.normal_form() | fields), rules)


def mint_key(number: int) -> Keypair:
    return local_key(f"mint {number}")


def _launch_all(folder: Path, declared: Declarations, count: int) -> None:
    """Writes the chain's folder, by real transactions."""
    programs = {COMPANION.id: Program(COMPANION.binary, ADMIN.pubkey()), STARTER.id: Program(STARTER.binary)}
    program, operator = COMPANION.id, ADMIN.pubkey()
    with open_store(folder) as store:
        chain = Chain(store, programs, speed=1, blockhash_life_s=60, keep_slots=None)

        def send(instructions: Sequence[Instruction], *signers: Keypair) -> None:
            assert chain.attempt([set_compute_unit_limit(10**6), *instructions], operator, [ADMIN, *signers])

        terms = terms_for(
            declared, binary=STARTER.binary, source=b"s" * 32, builder=operator, builder_bps=1000
        )
        roles = Roles(operator, FEE_PAYER.pubkey(), operator)
        send([admin.initialize(program, authority=operator, roles=roles, agent=AGENT.pubkey())])
        send([admin.approve(program, admin=operator, script=STARTER.id, terms=terms)])
        chain.airdrop(FEE_PAYER.pubkey(), 1_000 * LAMPORTS_PER_SOL)
        for key in map(mint_key, range(count)):
            mint = key.pubkey()
            plan = plan_launch(
                program, launcher=operator, mint=mint, script=STARTER.id, payee=operator, pot_bps=7500,
                name="Coin", symbol="COIN", uri="",
            )  # fmt: skip
            send(plan.launch, key)
            send(plan.create, key)
            send([*plan.open, create_ata(operator, operator, mint, TOKEN_2022_PROGRAM)])
            chain.airdrop(coin_addresses(program, mint).pot, 10 * LAMPORTS_PER_SOL)
            chain.seal()


def _launched_once(declared: Declarations, count: int) -> Path:
    """Kept between runs."""
    made_of = COMPANION.binary + STARTER.binary + json.dumps([*_forms(declared), count]).encode()
    cache = platformdirs.user_cache_path("tailkeeper", ensure_exists=True)
    folder = cache / f"fleet-{hashlib.sha256(made_of).hexdigest()[:12]}"
    if not folder.exists():
        _launch_all(unfinished := Path(tempfile.mkdtemp(dir=cache)), declared, count)
        unfinished.rename(folder)
    return folder


def _forms(declared: Declarations) -> list[dict[str, object] | None]:
    return [file.normal_form() if file else None for file in (declared.agent, declared.rules)]


class Fleet(NamedTuple):
    address: str
    """The chain's host and port."""
    data: Path
    """A keeper's folder, whose database has adopted the coins."""
    declared: agents.Declared
    mints: list[str]

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def keeper(self, rpc: Rpc) -> AbstractAsyncContextManager[Keeper]:
        """The whole of one, at its default settings. The market is off, as on any test network."""
        setup = Setup(self.data, COMPANION.id, AGENT, FEE_PAYER, ChainSettings.load(rpc_url=self.url))
        return running_keeper(setup, rpc, WallClock())


@asynccontextmanager
async def serving(declared: Declarations, count: int, *, fresh: bool = True) -> AsyncIterator[Fleet]:
    """Coins that are not `fresh` are ready sooner, but a keeper would let them sleep until they trade."""
    mints = [str(mint_key(number).pubkey()) for number in range(count)]
    stored = agents.Declared(str(STARTER.id), "starter", *_forms(declared))

    def adopt(connection: Connection) -> None:
        agents.add(connection, stored)
        for mint in mints:
            coins.add(connection, Coin(mint, "Coin", "COIN", str(ADMIN.pubkey()), 0, script=stored.script))

    with tempfile.TemporaryDirectory() as scratch:
        data, folder = Path(scratch), Path(scratch, "chain")
        if fresh:
            # In a process of its own, so that its memory does not count as the keeper's.
            with ProcessPoolExecutor(1) as process:
                process.submit(_launch_all, folder, declared, count).result()
        else:
            shutil.copytree(_launched_once(declared, count), folder)
        async with local_chain("--port", 0, "--no-market", "--data", folder) as chain:
            with Database.open(Folder(data).database) as database:
                await database.write(adopt)
            yield Fleet(await address_of(chain), data, stored, mints)


class Counted(HttpTransport):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.calls = 0

    async def post(self, body: bytes) -> bytes:
        self.calls += 1
        return await super().post(body)


async def settled(keeper: Keeper, count: int) -> None:
    """Until every companion has had its first round."""
    query = select(func.count(companions.c.standing))
    while await keeper.database.read(lambda connection: connection.scalar(query)) != count:  # noqa: ASYNC110
        await asyncio.sleep(1)
