"""What the demo puts on its chain: the config, the example agents, and coins with seeded pots.

Each step first asks whether it is done, so a demo that is started again carries on.
"""

import asyncio
from typing import NamedTuple

from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper.keeper import Keeper
from tailkeeper.store import coins
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, HARVESTER, REWARDER, STARTER, Program
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses, config_address
from tailkeeper_sdk.companion.launch import LAUNCH_COMPUTE_UNITS, plan_launch
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key
from tailkeeper_sdk.replies.coins import Archetype, Coin
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

# Anyone can derive these keys. They are for a local chain alone.
AGENT_KEY = local_key("demo agent")
FEE_PAYER = local_key("demo fee payer")
VISITOR = local_key("demo visitor")
BUILDER = local_key("demo builder")

_WALLET = 1000 * LAMPORTS_PER_SOL
_POT = 25 * LAMPORTS_PER_SOL
_POT_BPS = 8000
_BUILDER_BPS = 1000


class DemoCoin(NamedTuple):
    name: str
    ticker: str
    archetype: Archetype
    directive: str
    script: Program

    @property
    def mint(self) -> Keypair:
        return local_key(f"demo coin {self.ticker}")


COINS = (
    DemoCoin(
        "Ember",
        "EMBER",
        "balanced",
        "Call steady buying, and pass on anything that has already run.",
        STARTER,
    ),
    DemoCoin("Comet", "COMET", "degen", "Be early. A miss costs less than a late call.", HARVESTER),
    DemoCoin("Heron", "HERON", "analyst", "Wait for broad, patient demand.", REWARDER),
)


async def set_stage(keeper: Keeper) -> None:
    await _configure(keeper)
    for script in dict.fromkeys(coin.script for coin in COINS):
        await _approve(keeper, script)
    for coin in COINS:
        if await keeper.database.read(coins.get, str(coin.mint.pubkey())) is None:
            await _launch(keeper, coin)


async def _configure(keeper: Keeper) -> None:
    if await keeper.rpc.account(config_address(COMPANION.id)) is None:
        operator = ADMIN.pubkey()
        roles = Roles(admin=operator, keeper=FEE_PAYER.pubkey(), payout=FEE_PAYER.pubkey())
        funding = [
            transfer({"from_pubkey": operator, "to_pubkey": wallet.pubkey(), "lamports": _WALLET})
            for wallet in (FEE_PAYER, VISITOR)
        ]
        initialize = admin.initialize(COMPANION.id, authority=operator, roles=roles, agent=AGENT_KEY.pubkey())
        await keeper.sender.run([*funding, initialize], ADMIN)


async def _approve(keeper: Keeper, script: Program) -> None:
    if await keeper.rpc.account(approval_address(COMPANION.id, script.id)) is None:
        source = Source.bundled(script)
        terms = terms_for(
            source.declarations,
            binary=script.binary,
            source=source.digest(),
            builder=BUILDER.pubkey(),
            builder_bps=_BUILDER_BPS,
        )
        approve = admin.approve(COMPANION.id, admin=ADMIN.pubkey(), script=script.id, terms=terms)
        await keeper.sender.run([approve], ADMIN, units=admin.APPROVE_COMPUTE_UNITS)
    await keeper.workshop.shelve(script, BUILDER.pubkey())


async def _launch(keeper: Keeper, coin: DemoCoin) -> None:
    mint, dev = coin.mint.pubkey(), VISITOR.pubkey()
    at = coin_addresses(COMPANION.id, mint)
    payee, (_, landed) = await asyncio.gather(
        keeper.agent_wallet(str(mint)), keeper.rpc.accounts([at.companion, mint, at.state])
    )
    plan = plan_launch(
        COMPANION.id,
        launcher=dev,
        mint=mint,
        script=coin.script.id,
        payee=address(payee),
        pot_bps=_POT_BPS,
        name=coin.name,
        symbol=coin.ticker,
        uri="",
    )
    seed = transfer({"from_pubkey": dev, "to_pubkey": at.pot, "lamports": _POT})
    steps = [(plan.launch, [coin.mint]), (plan.create, [coin.mint]), ([*plan.open, seed], [])]
    for (instructions, signers), done in zip(steps, landed, strict=True):
        if not done:
            await keeper.sender.run(instructions, VISITOR, *signers, units=LAUNCH_COMPUTE_UNITS)
    adopted = Coin(
        str(mint),
        coin.name,
        coin.ticker,
        str(dev),
        keeper.clock.now(),
        coin.archetype,
        coin.directive,
        str(coin.script.id),
    )
    await keeper.adopt(adopted)
