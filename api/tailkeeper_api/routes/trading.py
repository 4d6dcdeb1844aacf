"""A coin's agent wallet."""

from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from tailkeeper.store import trades as ledger
from tailkeeper.trading.export import ledger_csv
from tailkeeper_api.routing import Paging, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.trading import Deposit, Deposited, DepositTransfer, Trade, WalletView, Withdrawal

router = Router()


@router.get("/tokens/{mint}/wallet")
async def agent_wallet(site: Site, coin: Coin) -> WalletView:
    """The wallet's balance, positions and limits, and what can be withdrawn."""
    if view := await site.keeper.trading.panel(coin.mint):
        return view
    raise HTTPException(404, "no wallet has been opened for this coin; the keeper's log says why")


@router.get("/tokens/{mint}/trades")
async def trades(site: Site, coin: Coin, query: Paging) -> Page[Trade]:
    """The wallet's ledger, newest first: trades, deposits, earnings and withdrawals."""
    return await site.keeper.database.read(ledger.latest, coin.mint, cursor=query.cursor, limit=query.limit)


@router.get("/tokens/{mint}/trades.csv", media="text/csv")
async def trades_csv(site: Site, coin: Coin) -> Response:
    """The whole ledger, newest first."""
    headers = {"content-disposition": f'attachment; filename="trades-{coin.mint}.csv"'}
    return StreamingResponse(ledger_csv(site.keeper.database, coin.mint), 200, headers, "text/csv")


@router.post("/tokens/{mint}/deposit", errors=(409, 503))
async def deposit(site: Site, own_coin: Coin, body: Deposit) -> DepositTransfer:
    """A transfer to the wallet, for the dev to sign. Any other transfer from the dev does as well."""
    return DepositTransfer(await site.keeper.trading.deposit_to_sign(own_coin.mint, body.lamports))


@router.post("/tokens/{mint}/deposit/send", errors=(409, 503))
async def send_deposit(site: Site, own_coin: Coin, body: DepositTransfer) -> Deposited:
    """Lands that transfer, once it is signed."""
    return Deposited(await site.keeper.trading.deposit(own_coin.mint, body.transaction))


@router.post("/tokens/{mint}/withdraw", errors=(409, 503))
async def withdraw(site: Site, own_coin: Coin, body: Withdrawal) -> Trade:
    """Pays the dev. It answers while the transfer is pending, and a `trade` event tells how it ends."""
    return await site.keeper.trading.withdraw(own_coin.mint, body)
