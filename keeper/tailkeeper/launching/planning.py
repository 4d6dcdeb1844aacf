"""From a launcher's request to a plan. All that can be refused is refused before anything is paid."""

from msgspec.structs import replace
from solders.pubkey import Pubkey

from tailkeeper.companions.wording import sol
from tailkeeper.keeper import Keeper
from tailkeeper.launching import checks
from tailkeeper.launching.catalog import Catalog
from tailkeeper.launching.errors import NotNow
from tailkeeper.launching.pinning import PinningSettings, pin_metadata
from tailkeeper_sdk.companion.launch import MAX_TEXT_BYTES_WITH_BUY
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.launches import NewCoin, Plan
from tailkeeper_sdk.rpc import Rpc

# Rent and fees, rounded up: for the coin and its first buy, and for a companion's accounts.
COIN_COST = 15_000_000
COMPANION_COST = 25_000_000
LEAST_FIRST_BUY = 1_000_000
MOST_FIRST_BUY = 80 * 10**9  # a little more would buy out the curve


class Planner:
    def __init__(
        self, keeper: Keeper, rpc: Rpc, catalog: Catalog, pinning: PinningSettings, *, bare: bool
    ) -> None:
        """`bare` lets a coin go without metadata, as it may on a local chain."""
        self._keeper = keeper
        self._rpc = rpc
        self._catalog = catalog
        self._pinning = pinning
        self._bare = bare

    async def plan(self, launcher: str, mint: Pubkey, coin: NewCoin) -> Plan:
        name, ticker = checks.name_and_ticker(coin.name, coin.ticker)
        _check_amounts(coin)
        if coin.script and all(
            coin.script != offer.script for offer in await self._catalog.offers(fresh=True)
        ):
            raise BadInput(f"{coin.script} is not an agent that this keeper has approved")
        if coin.payee:
            account = await self._rpc.account(address(coin.payee))
            checks.payee(address(coin.payee), account.owner if account else None)
        await self._check_funds(launcher, coin)
        plan = Plan(
            program=str(self._keeper.program),
            launcher=launcher,
            mint=str(mint),
            name=name,
            ticker=ticker,
            uri=await self._metadata(name, ticker, coin),
            first_buy=coin.first_buy,
            payee=coin.payee or "",
            script=coin.script,
            pot_bps=coin.pot_bps if coin.script else 0,
            pot_seed=coin.pot_seed,
        )
        excess = len(f"{name}{ticker}{plan.uri}".encode()) - MAX_TEXT_BYTES_WITH_BUY
        if coin.first_buy and excess > 0:
            raise BadInput(
                f"with a first buy, the name, ticker and address must be {excess} bytes shorter in all"
            )
        return plan if coin.payee else replace(plan, payee=await self._keeper.agent_wallet(plan.mint))

    async def _check_funds(self, launcher: str, coin: NewCoin) -> None:
        needed = COIN_COST + coin.first_buy + (COMPANION_COST + coin.pot_seed if coin.script else 0)
        if (held := await self._rpc.balance(launcher)) < needed:
            raise NotNow(f"this launch needs about {sol(needed)}, and the wallet holds {sol(held)}")

    async def _metadata(self, name: str, ticker: str, coin: NewCoin) -> str:
        wants_pinning = coin.image is not None or bool(coin.description.strip())
        if uri := coin.uri.strip():
            if wants_pinning:
                raise BadInput("give either a metadata address, or an image and a description; not both")
            return checks.metadata_uri(uri)
        if self._bare and not wants_pinning:
            return ""
        if not self._pinning.enabled:
            raise BadInput("this keeper has no IPFS service: give the address of metadata that is ready")
        return await pin_metadata(
            self._pinning, name, ticker, coin.description.strip(), checks.image(coin.image)
        )


def _check_amounts(coin: NewCoin) -> None:
    if coin.first_buy and not LEAST_FIRST_BUY <= coin.first_buy <= MOST_FIRST_BUY:
        raise BadInput(f"a first buy is between {sol(LEAST_FIRST_BUY)} and {sol(MOST_FIRST_BUY)}")
    if coin.pot_seed and not coin.script:
        raise BadInput("only a coin with an agent has a pot to seed")
