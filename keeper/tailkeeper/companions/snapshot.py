"""Everything on chain that one decision rests on, read at one slot."""

from typing import NamedTuple, Self

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion import fees
from tailkeeper_sdk.companion.accounts import Approval, Companion, Config
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses, config_address
from tailkeeper_sdk.companion.caps import Amounts, allowance
from tailkeeper_sdk.decisions.measures import price_of
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.accounts import Curve, Global, GlobalConfig, Pool
from tailkeeper_sdk.pump.addresses import GLOBAL, GLOBAL_CONFIG, curve_address, pool_address
from tailkeeper_sdk.rpc import Account, Rpc
from tailkeeper_sdk.sysvars import CLOCK, time_in
from tailkeeper_sdk.tail import Tail
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount, ata, wsol_ata


class Quote(NamedTuple):
    price: int
    """Lamports for a million tokens."""
    depth: int
    """The SOL that is really there."""


class Snapshot(Struct, frozen=True):
    slot: int
    time: int
    config: Config
    approval: Approval
    companion: Companion
    tail: Tail
    balance: Amounts
    spent: Amounts
    """Against the day cap."""
    venue: Global | GlobalConfig
    quote: Quote | None
    """None between the curve's completion and the pool's creation."""
    fees: fees.Waiting

    @property
    def allowance(self) -> Amounts:
        return allowance(self.approval.terms.caps, self.balance, self.spent)

    @property
    def can_step(self) -> bool:
        return self.approval.revoked_at is None and not self.companion.retired


class _Found(dict[Pubkey, Account | None]):
    @classmethod
    async def read(cls, rpc: Rpc, addresses: list[Pubkey], min_slot: int) -> tuple[int, Self]:
        slot, accounts = await rpc.accounts(addresses, min_slot=min_slot)
        return slot, cls(zip(addresses, accounts, strict=True))

    def data(self, address: Pubkey, what: str) -> bytes:
        # A stranger can fund any address, which gives it no data.
        if not ((account := self[address]) and account.data):
            raise BadData(f"{what} does not exist on this cluster")
        return account.data

    def lamports(self, address: Pubkey) -> int:
        return account.lamports if (account := self[address]) else 0

    def tokens(self, address: Pubkey) -> int:
        account = self[address]
        return TokenAccount.from_bytes(account.data).amount if account and account.data else 0


class Reader:
    """Never goes back to a slot before one that it has seen."""

    def __init__(self, rpc: Rpc, program: Pubkey, mint: Pubkey, script: Pubkey) -> None:
        self._rpc = rpc
        self._slot = 0
        self._coin = coin = coin_addresses(program, mint)
        self._config, self._approval = config_address(program), approval_address(program, script)
        self._curve, self._pool = curve_address(mint), pool_address(mint)
        self._pool_sol, self._pool_coin = wsol_ata(self._pool), ata(self._pool, mint, TOKEN_2022_PROGRAM)
        self._fees = fees.fee_addresses(program, mint)
        ours = [
            self._config,
            self._approval,
            coin.companion,
            coin.state,
            coin.pot,
            coin.pot_coin,
            coin.pot_wsol,
        ]
        self._addresses = [CLOCK, *ours, GLOBAL, GLOBAL_CONFIG, self._pool_sol, self._pool_coin, *self._fees]

    def saw(self, slot: int) -> None:
        self._slot = max(self._slot, slot)

    async def read(self) -> Snapshot:
        slot, found = await _Found.read(self._rpc, self._addresses, self._slot)
        self.saw(slot)
        coin, time = self._coin, time_in(found[CLOCK])
        companion = Companion.from_bytes(found.data(coin.companion, "the coin's companion"))
        waiting = fees.waiting(companion, [found[address] for address in self._fees])
        venue, settings = (GlobalConfig, GLOBAL_CONFIG) if waiting.graduated else (Global, GLOBAL)
        return Snapshot(
            slot,
            time,
            Config.from_bytes(found.data(self._config, "the companion program's config")),
            Approval.from_bytes(found.data(self._approval, "the script's approval")),
            companion,
            Tail.from_bytes(found.data(coin.state, "the script's state, which `open` creates,")),
            companion.balance(
                pot_lamports=found.lamports(coin.pot),
                wsol_lamports=found.lamports(coin.pot_wsol),
                coins=found.tokens(coin.pot_coin),
            ),
            companion.spending.spent(time),
            venue.from_bytes(found.data(settings, "pump.fun's settings")),
            self._pool_quote(found) if waiting.graduated else self._curve_quote(found),
            waiting,
        )

    def _curve_quote(self, found: _Found) -> Quote | None:
        curve = Curve.from_bytes(found.data(self._curve, "the coin's curve"))
        return (
            None
            if curve.complete
            else Quote(price_of(curve.virtual_sol, curve.virtual_tokens), curve.real_sol)
        )

    def _pool_quote(self, found: _Found) -> Quote | None:
        sol, tokens = found.tokens(self._pool_sol), found.tokens(self._pool_coin)
        reserves = Pool.from_bytes(found.data(self._pool, "the pool")).reserves(
            sol_in_vault=sol, tokens_in_vault=tokens
        )
        return Quote(price_of(reserves.sol, reserves.tokens), sol) if tokens else None
