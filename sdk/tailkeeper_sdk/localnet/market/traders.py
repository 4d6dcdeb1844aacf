"""The simulated wallets. They read the chain before each trade, so real users may trade beside them."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import Protocol

from msgspec import Struct
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key
from tailkeeper_sdk.localnet.market.cues import Launch
from tailkeeper_sdk.localnet.records import Stored
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.pump.addresses import curve_address, pool_address
from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES, SUPPLY, Fees, Reserves, quote_buy
from tailkeeper_sdk.tokens import (
    LAMPORTS_PER_SOL,
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    WSOL,
    TokenAccount,
    create_ata,
    unwrap,
    wrap,
)

_WALLETS = 500
_COINS_REMEMBERED = 4096
_DUST = 10**8  # base units; worth a few thousand lamports
_MOST_FEES = Fees(100, 100, 300)
_SPARE = LAMPORTS_PER_SOL  # for rent and signatures
_FUNDING = 200 * LAMPORTS_PER_SOL


@lru_cache(_COINS_REMEMBERED)
def local_mint(coin: str) -> Pubkey:
    return _mint_key(coin).pubkey()


def _mint_key(coin: str) -> Keypair:
    return local_key(f"mint {coin}")


class Ledger(Protocol):
    """Where the traders trade: the local chain, or a builder's bench."""

    def account(self, address: Pubkey) -> Stored | None: ...
    def token_accounts(self, mint: Pubkey) -> Mapping[Pubkey, TokenAccount]: ...
    def airdrop(self, address: Pubkey, lamports: int) -> object: ...
    def attempt(
        self, instructions: Sequence[Instruction], payer: Pubkey, signers: Sequence[Keypair]
    ) -> bool: ...


class _Holder(Struct):
    key: Keypair
    tokens: int


class Traders:
    def __init__(self, chain: Ledger, seed: int, wallets: int = _WALLETS) -> None:
        self._chain = chain
        self._rng = Random(seed)
        # Kept by address, because a key works its address out anew each time it is asked or hashed.
        keys = [local_key(f"trader {number}") for number in range(wallets)]
        self._crowd = {key.pubkey(): key for key in keys}
        self._addresses = list(self._crowd)
        self._holders = lru_cache(_COINS_REMEMBERED)(self._read_holders)

    def launch(self, cue: Launch) -> None:
        """It has no metadata URI, so no reader of this chain is led to another host."""
        mint, key = local_mint(cue.coin), local_key(f"creator {cue.creator}")
        if self._chain.account(curve_address(mint)):
            return
        creator = key.pubkey()
        instructions, cost = [curve.create(mint, creator, creator, cue.name, cue.symbol, "")], 0
        if cue.creator_tokens:
            cost = quote_buy(LAUNCH_RESERVES, _MOST_FEES, cue.creator_tokens).lamports
            instructions += _buying(mint, creator, cue.creator_tokens, cost, in_pool=False)
        if self._send(instructions, creator, [key, _mint_key(cue.coin)], cost) and cue.creator_tokens:
            self._holders(mint)[creator] = _Holder(key, cue.creator_tokens)

    def migrate_if_complete(self, mint: Pubkey) -> None:
        state = self._curve(mint)
        if state and state.complete and state.virtual_tokens:
            user = self._addresses[0]
            migrate = curve.migrate(CURVE_SETTINGS, mint, user, TOKEN_2022_PROGRAM)
            self._send(
                [set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), migrate], user, [self._crowd[user]]
            )

    def _curve(self, mint: Pubkey) -> Curve | None:
        account = self._chain.account(curve_address(mint))
        return Curve.from_bytes(account.data) if account else None

    def reserves(self, mint: Pubkey) -> Reserves | None:
        """None for an unknown coin, and for one that waits for its migration."""
        if (state := self._curve(mint)) and not state.complete:
            return state.reserves
        read = self._chain.account
        if not (account := read(pool_address(mint))):
            return None
        pool = Pool.from_bytes(account.data)
        sol, tokens = (
            TokenAccount.from_bytes(vault.data).amount if (vault := read(address)) else 0
            for address in (pool.sol_vault, pool.token_vault)
        )
        return pool.reserves(sol_in_vault=sol, tokens_in_vault=tokens)

    def held(self, mint: Pubkey) -> int:
        return sum(holder.tokens for holder in self._holders(mint).values())

    def move_to(self, mint: Pubkey, cap: float) -> None:
        """As near as the traders can get: they cannot sell what others hold."""
        if reserves := self.reserves(mint):
            left = round(math.sqrt(reserves.sol * reserves.tokens * SUPPLY / cap))
            self.trade(mint, reserves, reserves.tokens - left)

    def trade(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        """Buys that many tokens, or sells them if negative."""
        if tokens >= _DUST:
            self._buy(mint, reserves, min(tokens, reserves.for_sale or tokens))
        elif tokens <= -_DUST:
            self._sell(mint, reserves, -tokens)

    def _buy(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        user, holders = self._rng.choice(self._addresses), self._holders(mint)
        key, cost = self._crowd[user], quote_buy(reserves, _MOST_FEES, tokens).lamports
        if self._send(
            _buying(mint, user, tokens, cost, in_pool=reserves.for_sale is None), user, [key], cost
        ):
            holders.setdefault(user, _Holder(key, 0)).tokens += tokens
        if tokens == reserves.for_sale:
            self.migrate_if_complete(mint)

    def _sell(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        holders = self._holders(mint)
        while tokens >= _DUST and holders:
            enough = [user for user, holder in holders.items() if holder.tokens >= tokens]
            user = self._rng.choice(enough) if enough else max(holders, key=lambda user: holders[user].tokens)
            holder = holders[user]
            sold = min(tokens, holder.tokens)
            if not self._send(
                _selling(mint, user, sold, in_pool=reserves.for_sale is None), user, [holder.key]
            ):
                return
            tokens -= sold
            holder.tokens -= sold
            if holder.tokens < _DUST:
                del holders[user]

    def _read_holders(self, mint: Pubkey) -> dict[Pubkey, _Holder]:
        """After a restart a creator's key is not known, so they keep what they still hold."""
        return {
            held.owner: _Holder(self._crowd[held.owner], held.amount)
            for held in self._chain.token_accounts(mint).values()
            if held.owner in self._crowd and held.amount >= _DUST
        }

    def _send(
        self, instructions: list[Instruction], payer: Pubkey, keys: list[Keypair], cost: int = 0
    ) -> bool:
        account = self._chain.account(payer)
        if not account or account.lamports < cost + _SPARE:
            self._chain.airdrop(payer, cost + _FUNDING)
        return self._chain.attempt(instructions, payer, keys)


def _buying(mint: Pubkey, user: Pubkey, tokens: int, cost: int, *, in_pool: bool) -> list[Instruction]:
    who, opening = (mint, user, TOKEN_2022_PROGRAM), create_ata(user, user, mint, TOKEN_2022_PROGRAM)
    if not in_pool:
        return [opening, curve.buy(CURVE_SETTINGS, *who, tokens=tokens, max_lamports=cost)]
    trade = swap.buy(POOL_SETTINGS, *who, tokens=tokens, max_lamports=cost)
    return [opening, *wrap(user, cost), trade, unwrap(user)]


def _selling(mint: Pubkey, user: Pubkey, tokens: int, *, in_pool: bool) -> list[Instruction]:
    who = (mint, user, TOKEN_2022_PROGRAM)
    if not in_pool:
        return [curve.sell(CURVE_SETTINGS, *who, tokens=tokens, min_lamports=0)]
    trade = swap.sell(POOL_SETTINGS, *who, tokens=tokens, min_lamports=0)
    return [create_ata(user, user, WSOL, TOKEN_PROGRAM), trade, unwrap(user)]
