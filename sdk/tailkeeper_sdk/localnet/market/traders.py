"""The simulated wallets. They read the chain before each trade, so real users may trade beside them."""

import math
from functools import lru_cache
from random import Random

from solders.compute_budget import set_compute_unit_limit
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key
from tailkeeper_sdk.localnet.market.cues import Launch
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
def mint_key(coin: str) -> Keypair:
    return local_key(f"mint {coin}")


class Traders:
    def __init__(self, chain: Chain, seed: int) -> None:
        self._chain = chain
        self._rng = Random(seed)
        self._crowd = [local_key(f"trader {number}") for number in range(_WALLETS)]
        self._keys = {wallet.pubkey(): wallet for wallet in self._crowd}
        self._holders = lru_cache(_COINS_REMEMBERED)(self._read_holders)

    def launch(self, cue: Launch) -> None:
        """It has no metadata URI, so no reader of this chain is led to another host."""
        key, wallet = mint_key(cue.coin), local_key(f"creator {cue.creator}")
        mint, creator = key.pubkey(), wallet.pubkey()
        if self._chain.bank.account(curve_address(mint)):
            return
        instructions, cost = [curve.create(mint, creator, creator, cue.name, cue.symbol, "")], 0
        if cue.creator_tokens:
            cost = quote_buy(LAUNCH_RESERVES, _MOST_FEES, cue.creator_tokens).lamports
            instructions += _buy(mint, creator, cue.creator_tokens, cost, in_pool=False)
        if self._send(instructions, cost, wallet, key) and cue.creator_tokens:
            self._holders(mint)[wallet] = cue.creator_tokens

    def reserves(self, mint: Pubkey) -> Reserves | None:
        """None for an unknown coin. A curve that somebody has completed is migrated first."""
        read = self._chain.bank.account
        if not (account := read(curve_address(mint))):
            return None
        if not (state := Curve.from_bytes(account.data)).complete:
            return state.reserves
        if state.virtual_tokens:
            wallet = self._crowd[0]
            migrate = curve.migrate(CURVE_SETTINGS, mint, wallet.pubkey(), TOKEN_2022_PROGRAM)
            self._send([set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), migrate], 0, wallet)
        if not (account := read(pool_address(mint))):
            return None
        pool = Pool.from_bytes(account.data)
        sol, tokens = (
            TokenAccount.from_bytes(vault.data).amount if (vault := read(address)) else 0
            for address in (pool.sol_vault, pool.token_vault)
        )
        return pool.reserves(sol_in_vault=sol, tokens_in_vault=tokens)

    def held(self, mint: Pubkey) -> int:
        return sum(self._holders(mint).values())

    def move_to(self, mint: Pubkey, cap: float) -> None:
        """As near as the traders can get: they cannot sell what others hold."""
        if reserves := self.reserves(mint):
            self.trade(
                mint,
                reserves,
                reserves.tokens - round(math.sqrt(reserves.sol * reserves.tokens * SUPPLY / cap)),
            )

    def trade(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        """Buys that many tokens, or sells them if negative."""
        if tokens >= _DUST:
            self._buy(mint, reserves, min(tokens, reserves.for_sale or tokens))
        elif tokens <= -_DUST:
            self._sell(mint, reserves, -tokens)

    def _buy(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        wallet, holders = self._rng.choice(self._crowd), self._holders(mint)
        cost = quote_buy(reserves, _MOST_FEES, tokens).lamports
        if self._send(
            _buy(mint, wallet.pubkey(), tokens, cost, in_pool=reserves.for_sale is None), cost, wallet
        ):
            holders[wallet] = holders.get(wallet, 0) + tokens
        if tokens == reserves.for_sale:
            self.reserves(mint)

    def _sell(self, mint: Pubkey, reserves: Reserves, tokens: int) -> None:
        holders = self._holders(mint)
        while tokens >= _DUST and holders:
            enough = [wallet for wallet, held in holders.items() if held >= tokens]
            wallet = self._rng.choice(enough) if enough else max(holders, key=holders.__getitem__)
            sold = min(tokens, holders[wallet])
            if not self._send(
                _sell(mint, wallet.pubkey(), sold, in_pool=reserves.for_sale is None), 0, wallet
            ):
                return
            tokens -= sold
            holders[wallet] -= sold
            if holders[wallet] < _DUST:
                del holders[wallet]

    def _read_holders(self, mint: Pubkey) -> dict[Keypair, int]:
        """After a restart a creator's key is not known, so they keep what they still hold."""
        accounts = self._chain.store.owned_by(TOKEN_2022_PROGRAM, mint=bytes(mint)).values()
        held = (TokenAccount.from_bytes(account.data) for account in accounts)
        return {self._keys[h.owner]: h.amount for h in held if h.owner in self._keys and h.amount >= _DUST}

    def _send(self, instructions: list[Instruction], cost: int, wallet: Keypair, *others: Keypair) -> bool:
        account = self._chain.bank.account(wallet.pubkey())
        if not account or account.lamports < cost + _SPARE:
            self._chain.airdrop(wallet.pubkey(), cost + _FUNDING)
        landed = self._chain.run(instructions, wallet, *others)
        return landed is not None and not landed.outcome.err


def _buy(mint: Pubkey, user: Pubkey, tokens: int, cost: int, *, in_pool: bool) -> list[Instruction]:
    who, opening = (mint, user, TOKEN_2022_PROGRAM), create_ata(user, user, mint, TOKEN_2022_PROGRAM)
    if not in_pool:
        return [opening, curve.buy(CURVE_SETTINGS, *who, tokens=tokens, max_lamports=cost)]
    trade = swap.buy(POOL_SETTINGS, *who, tokens=tokens, max_lamports=cost)
    return [opening, *wrap(user, cost), trade, unwrap(user)]


def _sell(mint: Pubkey, user: Pubkey, tokens: int, *, in_pool: bool) -> list[Instruction]:
    who = (mint, user, TOKEN_2022_PROGRAM)
    if not in_pool:
        return [curve.sell(CURVE_SETTINGS, *who, tokens=tokens, min_lamports=0)]
    trade = swap.sell(POOL_SETTINGS, *who, tokens=tokens, min_lamports=0)
    return [create_ata(user, user, WSOL, TOKEN_PROGRAM), trade, unwrap(user)]
