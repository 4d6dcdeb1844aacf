"""pump.fun's accounts, read by prefix: fields that an old account lacks are zero; newer ones are ignored.

The caller checks that an account is at its derived address.
"""

import struct
from typing import Any, Self

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import discriminator
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump import maths
from tailkeeper_sdk.pump.maths import Fees, Reserves
from tailkeeper_sdk.tokens import WSOL

_NO_KEY = bytes(32)
SOL_QUOTES = (_NO_KEY, bytes(WSOL))


class Layout:
    """An Anchor account or event: eight bytes that name it, then fixed fields."""

    def __init__(self, name: str, fields: str, shortest: int) -> None:
        self.name = name
        self.tag = discriminator(name)
        self._fields = struct.Struct("<8x" + fields)
        self._shortest = shortest
        self.size = self._fields.size

    def read(self, data: bytes) -> tuple[Any, ...]:
        if len(data) < self._shortest or not data.startswith(self.tag):
            raise BadData(f"these {len(data)} bytes are not pump.fun's {self.name}")
        return self._fields.unpack_from(data.ljust(self.size, b"\0"))


_CURVE = Layout("account:BondingCurve", "5Q?32s??32sQ2xQ", 49)
_GLOBAL = Layout("account:Global", "33x32s40x32s17x224s355x256s48x?", 145)
_GLOBAL_CONFIG = Layout("account:GlobalConfig", "49x256s330x256s41x?", 313)
_FEE_CONFIG = Layout("account:FeeConfig", "57xI", 69)
_POOL = Layout("account:Pool", "35x32s32s32x32s32s8x32s??16sQ10xQ", 211)
_TIER = struct.Struct("<16s3Q")


def _key(raw: bytes) -> Pubkey | None:
    return None if raw == _NO_KEY else Pubkey(raw)


def _keys(raw: bytes) -> tuple[Pubkey, ...]:
    return tuple(key for at in range(0, len(raw), 32) if (key := _key(raw[at : at + 32])))


def _buyback_recipient(recipients: tuple[Pubkey, ...], mint: Pubkey) -> Pubkey:
    if not recipients:
        raise BadData("pump.fun's settings name no buyback fee recipient")
    return recipients[bytes(mint)[0] % len(recipients)]  # spreads the write locks


class Curve(Struct, frozen=True, gc=False):
    virtual_tokens: int
    virtual_sol: int  # in the quote mint's units unless `quoted_in_sol`
    real_tokens: int
    real_sol: int
    supply: int
    complete: bool
    creator: Pubkey | None
    mayhem: bool
    cashback: bool
    quoted_in_sol: bool
    creator_fee_bps: int  # 0 means the schedule's rate
    unswept_creator_fee: int

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tokens, sol, left, raised, supply, done, creator, mayhem, cashback, quote, bps, fee = _CURVE.read(
            data
        )
        in_sol = quote in SOL_QUOTES
        return cls(tokens, sol, left, raised, supply, done, _key(creator), mayhem, cashback, in_sol, bps, fee)

    @property
    def reserves(self) -> Reserves:
        return Reserves(self.virtual_sol, self.virtual_tokens, self.real_tokens)

    @property
    def market_cap(self) -> int | None:
        """In lamports. None once it has migrated, and for a coin that is not quoted in SOL."""
        if not self.quoted_in_sol:
            return None
        return maths.market_cap(self.virtual_sol, self.virtual_tokens, self.supply)

    @property
    def progress_bps(self) -> int:
        return maths.progress_bps(self.real_tokens)


class Pool(Struct, frozen=True, gc=False):
    mint: Pubkey
    quoted_in_sol: bool
    token_vault: Pubkey
    sol_vault: Pubkey
    creator: Pubkey | None  # the coin's creator, not the pool's
    mayhem: bool
    cashback: bool
    virtual_sol: int  # signed: the boost, less the fees that wait in the vault
    creator_fee_bps: int  # 0 means the schedule's rate
    unswept_creator_fee: int

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        mint, quote, token_vault, sol_vault, creator, mayhem, cashback, virtual, bps, fee = _POOL.read(data)
        return cls(
            Pubkey(mint),
            quote in SOL_QUOTES,
            Pubkey(token_vault),
            Pubkey(sol_vault),
            _key(creator),
            mayhem,
            cashback,
            int.from_bytes(virtual, "little", signed=True),
            bps,
            fee,
        )

    def reserves(self, *, sol_in_vault: int, tokens_in_vault: int) -> Reserves:
        """The vaults must be read in the same call as the pool."""
        return Reserves(sol_in_vault + self.virtual_sol, tokens_in_vault)


class Global(Struct, frozen=True):
    """The curve program's settings. The recipients rotate, so read it again after a failed trade."""

    withdraw_authority: Pubkey
    fee_recipients: tuple[Pubkey, ...]
    buyback_recipients: tuple[Pubkey, ...]
    creator_fee_configurable: bool

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        first, withdraw_authority, others, buybacks, configurable = _GLOBAL.read(data)
        return cls(Pubkey(withdraw_authority), _keys(first + others), _keys(buybacks), configurable)

    def buyback_recipient(self, mint: Pubkey) -> Pubkey:
        return _buyback_recipient(self.buyback_recipients, mint)


class GlobalConfig(Struct, frozen=True):
    """PumpSwap's settings."""

    fee_recipients: tuple[Pubkey, ...]
    buyback_recipients: tuple[Pubkey, ...]
    creator_fee_configurable: bool

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        recipients, buybacks, configurable = _GLOBAL_CONFIG.read(data)
        return cls(_keys(recipients), _keys(buybacks), configurable)

    def buyback_recipient(self, mint: Pubkey) -> Pubkey:
        return _buyback_recipient(self.buyback_recipients, mint)


class FeeConfig(Struct, frozen=True):
    tiers: tuple[tuple[int, Fees], ...]  # by rising market cap, in lamports

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        (count,) = _FEE_CONFIG.read(data)
        table = data[_FEE_CONFIG.size :][: count * _TIER.size]
        if not count or len(table) != count * _TIER.size:
            raise BadData("pump.fun's fee schedule is empty or cut short")
        rows = _TIER.iter_unpack(table)
        return cls(tuple((int.from_bytes(cap, "little"), Fees(*rates)) for cap, *rates in rows))

    def fees(self, market_cap: int) -> Fees:
        return next((fees for cap, fees in reversed(self.tiers) if cap <= market_cap), self.tiers[0][1])


def trade_fees(
    settings: Global | GlobalConfig,
    schedule: FeeConfig,
    venue: Curve | Pool,
    reserves: Reserves,
    supply: int,
) -> Fees:
    """The rates of the next trade. `supply` is the mint's, now: burning lowers the tier."""
    tier = schedule.fees(maths.market_cap(reserves.sol, reserves.tokens, supply) or 0)
    own_rate = venue.creator_fee_bps if settings.creator_fee_configurable else 0
    return Fees(
        tier.lp_bps if isinstance(venue, Pool) else 0,
        tier.protocol_bps,
        (own_rate or tier.creator_bps) if venue.creator else 0,
    )
