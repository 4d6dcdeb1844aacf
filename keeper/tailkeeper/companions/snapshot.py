"""Everything on chain that one decision rests on, read at one slot."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion import fees
from tailkeeper_sdk.companion.accounts import Approval, Companion, Config
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses, config_address
from tailkeeper_sdk.companion.caps import Amounts, allowance
from tailkeeper_sdk.decisions.measures import price_of
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.accounts import Curve, Global, GlobalConfig, Pool
from tailkeeper_sdk.pump.addresses import GLOBAL, GLOBAL_CONFIG, pool_address
from tailkeeper_sdk.rpc import Account, Rpc
from tailkeeper_sdk.sysvars import CLOCK, time_in
from tailkeeper_sdk.tail import Tail
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount, ata, wsol_ata

_CLOCK, _GLOBAL, _GLOBAL_CONFIG = map(str, (CLOCK, GLOBAL, GLOBAL_CONFIG))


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


class _Found(dict[str, Account | None]):
    def data(self, address: str, what: str) -> bytes:
        # A stranger can fund any address, which gives it no data.
        if not ((account := self[address]) and account.data):
            raise BadData(f"{what} does not exist on this cluster")
        return account.data

    def lamports(self, address: str) -> int:
        return account.lamports if (account := self[address]) else 0

    def tokens(self, address: str) -> int:
        account = self[address]
        return TokenAccount.from_bytes(account.data).amount if account and account.data else 0


@lru_cache(maxsize=256)
def _shared(parse: Callable[[bytes], Any], data: bytes) -> Any:
    """These accounts are the same for every coin, and seldom change."""
    return parse(data)


class Reader:
    """Never goes back to a slot before one that it has seen."""

    def __init__(self, rpc: Rpc, program: Pubkey, mint: Pubkey, script: Pubkey) -> None:
        self._rpc = rpc
        self._slot = 0
        self._completed = False
        self._last: Snapshot | None = None
        coin, pool = coin_addresses(program, mint), pool_address(mint)
        self._config, self._approval = str(config_address(program)), str(approval_address(program, script))
        self._companion, self._state = str(coin.companion), str(coin.state)
        self._pot, self._pot_coin, self._pot_wsol = str(coin.pot), str(coin.pot_coin), str(coin.pot_wsol)
        self._pool_sol, self._pool_coin = str(wsol_ata(pool)), str(ata(pool, mint, TOKEN_2022_PROGRAM))
        self._fees = list(map(str, fees.fee_addresses(program, mint)))
        self._curve, self._pool, curve_vault, pool_vault, *creators = self._fees
        ours = (self._config, self._approval, self._companion, self._state)
        pot = (self._pot, self._pot_coin, self._pot_wsol)
        self._on_curve = (_CLOCK, _GLOBAL, *ours, *pot, self._curve, curve_vault, *creators)
        self._in_pool = (_GLOBAL_CONFIG, self._pool, self._pool_sol, self._pool_coin, pool_vault)

    def saw(self, slot: int) -> None:
        self._slot = max(self._slot, slot)

    async def read(self) -> Snapshot:
        # A coin has no pool until its curve is complete, and without those accounts more coins share a call.
        addresses = self._on_curve + self._in_pool if self._completed else self._on_curve
        slot, accounts = await self._rpc.shared.read(addresses, min_slot=self._slot)
        self.saw(slot)
        found = _Found(zip(addresses, accounts, strict=True))
        curve = Curve.from_bytes(found.data(self._curve, "the coin's curve"))
        if curve.complete and not self._completed:
            self._completed = True
            return await self.read()
        self._last = self._snapshot(slot, found, curve)
        return self._last

    async def current(self) -> Snapshot:
        """The last one, unless a later slot has been seen since."""
        return self._last if self._last and self._last.slot >= self._slot else await self.read()

    def _snapshot(self, slot: int, found: _Found, curve: Curve) -> Snapshot:
        time = time_in(found[_CLOCK])
        companion = Companion.from_bytes(found.data(self._companion, "the coin's companion"))
        waiting = fees.waiting(companion, [found.get(address) for address in self._fees])
        venue, settings = (GlobalConfig, _GLOBAL_CONFIG) if waiting.graduated else (Global, _GLOBAL)
        return Snapshot(
            slot,
            time,
            _shared(Config.from_bytes, found.data(self._config, "the companion program's config")),
            _shared(Approval.from_bytes, found.data(self._approval, "the script's approval")),
            companion,
            Tail.from_bytes(found.data(self._state, "the script's state, which `open` creates,")),
            companion.balance(
                pot_lamports=found.lamports(self._pot),
                wsol_lamports=found.lamports(self._pot_wsol),
                coins=found.tokens(self._pot_coin),
            ),
            companion.spending.spent(time),
            _shared(venue.from_bytes, found.data(settings, "pump.fun's settings")),
            self._pool_quote(found) if waiting.graduated else _curve_quote(curve),
            waiting,
        )

    def _pool_quote(self, found: _Found) -> Quote | None:
        sol, tokens = found.tokens(self._pool_sol), found.tokens(self._pool_coin)
        reserves = Pool.from_bytes(found.data(self._pool, "the pool")).reserves(
            sol_in_vault=sol, tokens_in_vault=tokens
        )
        return Quote(price_of(reserves.sol, reserves.tokens), sol) if tokens else None


def _curve_quote(curve: Curve) -> Quote | None:
    if curve.complete:
        return None
    return Quote(price_of(curve.virtual_sol, curve.virtual_tokens), curve.real_sol)
