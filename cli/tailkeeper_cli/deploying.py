"""The terminal's side of `deploy`. The chain says what is left to do, so any run takes up the last."""

import asyncio
from dataclasses import dataclass

import typer
from based58 import b58encode
from rich.console import Console
from rich.progress import Progress
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tailkeeper.chain import ChainSettings, cluster_name
from tailkeeper.operations import deployment
from tailkeeper.operations.deployment import Change, Wanted
from tailkeeper.operations.folder import Folder, explained, make_key, write_over
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper_sdk import toolchain
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.admin import initialize
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.loader import Deploy, program_address, require_funds, set_authority
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

_CONFIG_AND_TREASURY_BYTES = (213, 40)
_UNITS = 100_000
_AIRDROP, _AIRDROP_POLLS = 5 * LAMPORTS_PER_SOL, 60


async def bring_about(
    folder: Folder, wanted: Wanted, *, replace_agent: bool, airdrop: bool, confirmed: bool
) -> None:
    chain, program = ChainSettings.load(), OperatorSettings.load().program_id
    async with chain.connect() as rpc:
        genesis = await rpc.genesis_hash()
        folder.require_cluster(genesis)
        print(f"Program {program}, on {cluster_name(genesis)}", flush=True)
        job = _Job(folder, program, rpc, chain.sender(rpc), confirmed)
        if airdrop:
            if genesis == MAINNET_GENESIS:
                raise BadInput("mainnet has no faucet: send SOL to the addresses that `init` printed")
            await job.airdrop(folder.key(folder.admin).pubkey(), wanted.keeper)
        if (await deployment.look(rpc, program)).config is None:
            await job.install(wanted.keeper)
        folder.join_cluster(genesis)
        # One that an earlier run had published is the replacement that is asked for.
        if not await job.take_up_published_key() and replace_agent:
            wanted = wanted._replace(agent=make_key(folder.next_agent).pubkey())
        await job.change(wanted)
        await job.take_up_published_key()
        await job.report()


@dataclass(frozen=True)
class _Job:
    folder: Folder
    program: Pubkey
    rpc: Rpc
    sender: Sender
    confirmed: bool

    async def airdrop(self, *wallets: Pubkey) -> None:
        for wallet in wallets:
            before = await self.rpc.balance(wallet)
            await self.rpc.call("requestAirdrop", wallet, _AIRDROP, {"commitment": "confirmed"}, shape=str)
            for _ in range(_AIRDROP_POLLS):
                if await self.rpc.balance(wallet) > before:
                    break
                await asyncio.sleep(0.5)
            else:
                raise BadInput(f"the faucet's SOL has not reached {wallet}: run this again")

    async def install(self, keeper: Pubkey) -> None:
        folder, program = self.folder, self.program
        admin, upgrade, agent = map(folder.key, (folder.admin, folder.upgrade, folder.agent))
        if program_address(admin.pubkey(), folder.read_seed()) != program:
            raise BadInput(f"the keys in {folder.offline} were not made for the program {program}")
        if not await deployment.takes_our_programs(self.rpc):
            raise BadInput("this cluster does not run SBPF v3 programs yet, so nothing was sent")
        loader = Deploy(self.rpc, self.sender, admin, folder.read_seed(), await self._binary())
        cost = await loader.cost()
        rent = cost.rent + sum([await self.rpc.rent(size) for size in _CONFIG_AND_TREASURY_BYTES])
        fees = cost.fees + (await self.sender.terms()).fee(1, _UNITS)
        print(
            f"The admin pays {rent / LAMPORTS_PER_SOL:.4f} SOL in rent,"
            f" and about {fees / LAMPORTS_PER_SOL:.4f} in fees."
        )
        await require_funds(self.rpc, admin.pubkey(), rent + fees)
        self._confirm()
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Writing")
            await loader.run(
                final=False, on_progress=lambda done, of: bar.update(task, completed=done, total=of)
            )
        # A program can be called only from the slot after its deployment.
        slot = (await self.rpc.progress()).absolute_slot
        while (await self.rpc.progress()).absolute_slot <= slot:  # noqa: ASYNC110 (the chain must be asked)
            await asyncio.sleep(0.2)
        roles = Roles(admin.pubkey(), keeper, payout=keeper)
        instructions = [
            initialize(program, authority=admin.pubkey(), roles=roles, agent=agent.pubkey()),
            set_authority(program, authority=admin.pubkey(), new=upgrade.pubkey()),
        ]
        await self.sender.run(instructions, admin, units=_UNITS)

    async def change(self, wanted: Wanted) -> None:
        code, config = await deployment.look(self.rpc, self.program)
        if code is None or config is None:
            raise BadInput("the RPC does not show the program yet: run this again")
        todo = deployment.changes(self.program, code, config, wanted)
        for change in todo:
            print(f"{change.words}.")
        if todo:
            self._confirm()
        paths = (self.folder.admin, self.folder.upgrade, self.folder.fee_payer)
        keys = {key.pubkey(): key for key in (self.folder.key(path) for path in paths if path.exists())}
        unsigned = [change for change in todo if change.signer not in keys]
        for change in todo:
            if change in unsigned:
                _show_unsigned(change)
            else:
                payer, signer = await self._richest(keys), keys[change.signer]
                others = [] if payer is signer else [signer]
                await self.sender.run([change.instruction], payer, *others, units=_UNITS)
        if unsigned:
            await self.take_up_published_key()
            raise BadInput(
                "not done yet: name the keys' folder with --offline, or have that signed and run this again"
            )

    async def take_up_published_key(self) -> bool:
        """The new agent key takes the old one's place on disk only once the chain has it."""
        folder = self.folder
        if not folder.next_agent.exists():
            return False
        _, config = await deployment.look(self.rpc, self.program)
        if config is None or config.agent != folder.key(folder.next_agent).pubkey():
            return False
        with explained():
            if folder.agent.exists():
                folder.agent.rename(folder.keys / f"retired-{folder.key(folder.agent).pubkey()}.json")
            folder.next_agent.rename(folder.agent)
        print(f"Restart the keeper, and copy the new {folder.agent} somewhere safe.")
        return True

    async def report(self) -> None:
        code, config = await deployment.look(self.rpc, self.program)
        if code and config:
            for role, key in (config.roles._asdict() | {"agent": config.agent}).items():
                print(f"{role.capitalize():8} {key}")
            print(f"Upgrade  {code.authority or 'nobody: the program is final'}")
            if not deployment.holds(code, await self._binary()):
                raise BadInput(f"the deployed program is not {self.folder.binary}")

    async def _binary(self) -> bytes:
        """Kept, so that a later run writes the same bytes and `doctor` can compare them with the chain's."""
        if not self.folder.binary.exists():
            with Console(stderr=True).status("Building the companion program"):
                built = await asyncio.to_thread(toolchain.build, COMPANION.source, companion_id=self.program)
            write_over(self.folder.binary, built)
        with explained():
            return self.folder.binary.read_bytes()

    async def _richest(self, keys: dict[Pubkey, Keypair]) -> Keypair:
        balances = {address: await self.rpc.balance(address) for address in keys}
        return keys[max(balances, key=balances.__getitem__)]

    def _confirm(self) -> None:
        if not self.confirmed:
            typer.confirm("Go ahead?", abort=True)


def _show_unsigned(change: Change) -> None:
    transaction = Transaction.new_unsigned(Message([change.instruction], change.signer))
    print(
        f"\n{change.words}: {change.signer} must sign, and its key is not here. The transaction, in base58:"
    )
    print(b58encode(bytes(transaction)).decode())
