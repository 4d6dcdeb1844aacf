"""The two ends of a companion's life: the three transactions of a launch, and retirement."""

from typing import NamedTuple

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.anchor import Record, signing
from tailkeeper_sdk.companion.accounts import Companion
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses
from tailkeeper_sdk.companion.step import step_accounts
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.addresses import (
    PUMP_EVENT_AUTHORITY,
    PUMP_PROGRAM,
    SWAP_EVENT_AUTHORITY,
    SWAP_PROGRAM,
    curve_address,
    volume_accumulator,
)
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, create_ata, paying, readonly, writable

LAUNCH_COMPUTE_UNITS = 400_000
"""Enough for any one of the three transactions."""
MAX_TEXT_BYTES_WITH_BUY = 119
"""The name, symbol and URI together, where a first buy shares the 1,232 bytes of their transaction."""

_LAUNCH = Record("global:launch", "H")
_CLOSE_LAUNCH = Record("global:close_launch")
_OPEN = Record("global:open")
_RETIRE = Record("global:retire")

OPEN = _OPEN.tag
"""The data of `open`, which ends with a holding step."""


class FirstBuy(NamedTuple):
    settings: Global
    lamports: int


class LaunchPlan(NamedTuple):
    """Each transaction must land before the next. The launcher signs all, and the mint the first two."""

    launch: list[Instruction]
    create: list[Instruction]
    open: list[Instruction]


def plan_launch(
    program: Pubkey,
    *,
    launcher: Pubkey,
    mint: Pubkey,
    script: Pubkey,
    payee: Pubkey,
    pot_bps: int,
    name: str,
    symbol: str,
    uri: str,
    first_buy: FirstBuy | None = None,
) -> LaunchPlan:
    creator = coin_addresses(program, mint).creator
    create = create_coin(
        launcher=launcher, mint=mint, creator=creator, name=name, symbol=symbol, uri=uri, first_buy=first_buy
    )
    return LaunchPlan(
        [launch(program, launcher=launcher, mint=mint, script=script, payee=payee, pot_bps=pot_bps)],
        create,
        [open_companion(program, payer=launcher, mint=mint, script=script)],
    )


def create_coin(
    *,
    launcher: Pubkey,
    mint: Pubkey,
    creator: Pubkey,
    name: str,
    symbol: str,
    uri: str,
    first_buy: FirstBuy | None,
) -> list[Instruction]:
    """The whole launch of a coin with no companion, and the second transaction of one with."""
    create = curve.create(mint, launcher, creator, name, symbol, uri)
    if not first_buy:
        return [create]
    excess = len(f"{name}{symbol}{uri}".encode()) - MAX_TEXT_BYTES_WITH_BUY
    if excess > 0:
        raise BadInput(f"with a first buy, the name, symbol and URI must be {excess} bytes shorter in all")
    # Nothing can trade between these instructions, so the price is known.
    settings, lamports = first_buy
    buy = curve.spend(settings, mint, launcher, TOKEN_2022_PROGRAM, lamports=lamports, min_tokens=1)
    return [create, create_ata(launcher, launcher, mint, TOKEN_2022_PROGRAM), buy]


def launch(
    program: Pubkey, *, launcher: Pubkey, mint: Pubkey, script: Pubkey, payee: Pubkey, pot_bps: int
) -> Instruction:
    """`pot_bps` of the creator fees go to the pot, and the rest to `payee`, for good."""
    coin = coin_addresses(program, mint)
    accounts = [
        paying(launcher),
        signing(mint),
        readonly(approval_address(program, script)),
        *map(writable, (coin.companion, coin.creator, payee)),
        readonly(SYSTEM_PROGRAM),
    ]
    return Instruction(program, _LAUNCH.pack(pot_bps), accounts)


def close_launch(program: Pubkey, *, launcher: Pubkey, mint: Pubkey) -> Instruction:
    """While the mint does not exist, returns the launch's rent and any seed to the launcher."""
    coin = coin_addresses(program, mint)
    accounts = [
        paying(launcher),
        writable(coin.companion),
        readonly(mint),
        *map(writable, (coin.creator, coin.pot)),
        readonly(SYSTEM_PROGRAM),
    ]
    return Instruction(program, _CLOSE_LAUNCH.pack(), accounts)


def open_companion(program: Pubkey, *, payer: Pubkey, mint: Pubkey, script: Pubkey) -> Instruction:
    """Anyone may pay. To seed the pot, transfer SOL to its address, before or after."""
    pot = coin_addresses(program, mint).pot
    accounts = [paying(payer), *step_accounts(program, payer, mint, script), readonly(curve_address(mint))]
    for venue, events in ((PUMP_PROGRAM, PUMP_EVENT_AUTHORITY), (SWAP_PROGRAM, SWAP_EVENT_AUTHORITY)):
        accounts += [writable(volume_accumulator(venue, pot)), readonly(events), readonly(venue)]
    return Instruction(program, _OPEN.pack(), accounts)


def retire(program: Pubkey, companion: Companion) -> Instruction:
    """The launcher signs, at `Companion.retirable_at` or later."""
    coin = coin_addresses(program, companion.mint)
    accounts = [
        signing(companion.launcher),
        readonly(approval_address(program, companion.script)),
        *map(
            writable,
            (coin.companion, companion.mint, coin.pot, coin.pot_coin, coin.pot_wsol, companion.payee),
        ),
        *map(readonly, (SYSTEM_PROGRAM, TOKEN_PROGRAM, TOKEN_2022_PROGRAM)),
    ]
    return Instruction(program, _RETIRE.pack(), accounts)
