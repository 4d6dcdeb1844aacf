"""What a keeper watches about itself: its loops, its fee payer, its disk and its clock."""

import shutil
from pathlib import Path

from prometheus_client import Gauge
from solders.pubkey import Pubkey

from tailkeeper.alerts import Alert, alert
from tailkeeper.loops import Loops
from tailkeeper.metrics import REGISTRY
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.sysvars import CLOCK, time_in
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

CHECK_S = 60
MOST_SKEW_S = 60
GB = 10**9

_BALANCE = Gauge("tailkeeper_fee_payer_lamports", "The fee payer's balance", registry=REGISTRY)
_FREE = Gauge("tailkeeper_disk_free_bytes", "Free space in the data folder", registry=REGISTRY)
_SKEW = Gauge("tailkeeper_clock_skew_seconds", "This keeper's clock less the chain's", registry=REGISTRY)


class Watch:
    def __init__(
        self, settings: OperatorSettings, loops: Loops, rpc: Rpc, clock: Clock, data: Path, fee_payer: Pubkey
    ) -> None:
        self._settings, self._loops, self._rpc, self._clock = settings, loops, rpc, clock
        self._data, self._fee_payer = data, fee_payer

    def start(self) -> None:
        # Two loops, so that an RPC that hangs cannot keep us from saying so.
        self._loops.every("loops and disk", CHECK_S, self.check_machine)
        self._loops.every("fee payer and clock", CHECK_S, self.check_chain)

    async def check_machine(self) -> None:
        for loop in self._loops.health():
            if not loop.ok:
                alert(Alert.STALLED, loop.name, f"no progress for {loop.idle_s} s")
        _FREE.set(free := shutil.disk_usage(self._data).free)
        if free < self._settings.low_disk_gb * GB:
            alert(Alert.LOW_DISK, "the data folder", f"{free / GB:.2f} GB is free")

    async def check_chain(self) -> None:
        asked = self._clock.now()
        payer, clock = (await self._rpc.accounts([self._fee_payer, CLOCK])).accounts
        _BALANCE.set(lamports := payer.lamports if payer else 0)
        if lamports < self._settings.low_balance_sol * LAMPORTS_PER_SOL:
            text = f"{self._fee_payer} has {lamports / LAMPORTS_PER_SOL:g} SOL, and no agent acts without it"
            alert(Alert.LOW_BALANCE, "the fee payer", text)
        _SKEW.set(skew := skew_between(asked, self._clock.now(), time_in(clock)))
        if abs(skew) > MOST_SKEW_S:
            alert(Alert.CLOCK, "the clock", describe_skew(skew))


def skew_between(asked: float, answered: float, chain: int) -> float:
    """How far ours is ahead of the chain's clock, at the least: a slow reply is no skew."""
    return min(max(chain, asked), answered) - chain


def describe_skew(skew: float) -> str:
    if skew < 0:
        return f"this machine is {-skew:.0f} s behind the chain"
    return f"this machine is {skew:.0f} s ahead of the chain, or the RPC has fallen behind"
